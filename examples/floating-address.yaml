# Two web servers that share one address by VRRP. The public address leads to whichever holds it.
apiVersion: compute.sostackit.dev/v1alpha1
kind: Network
metadata:
  name: front
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  ipv4:
    prefix: 10.20.0.0/24
---
# No server has this interface. It reserves the shared address, and carries the public one.
apiVersion: compute.sostackit.dev/v1alpha1
kind: NetworkInterface
metadata:
  name: floating
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  networkRef:
    name: front
  ipv4Address: 10.20.0.100
---
apiVersion: compute.sostackit.dev/v1alpha1
kind: PublicIp
metadata:
  name: floating
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  interfaceRef:
    name: floating
---
apiVersion: compute.sostackit.dev/v1alpha1
kind: SecurityGroup
metadata:
  name: front
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  rules:
    - {protocol: vrrp, groupRef: {name: front}}
    - {port: 80, cidr: 0.0.0.0/0}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: front
data:
  user-data: |
    #!/bin/sh
    set -eu
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y keepalived nginx

    device=$(ip -4 -o route show default | awk '{print $5; exit}')
    self=$(ip -4 -o address show "$device" | awk '{sub("/.*", "", $4); print $4; exit}')
    peer=$(printf '%s\n' 10.20.0.11 10.20.0.12 | grep -vxF "$self")
    cat > /etc/keepalived/keepalived.conf <<EOF
    vrrp_instance front {
      state BACKUP
      nopreempt
      interface $device
      virtual_router_id 20
      unicast_src_ip $self
      unicast_peer {
        $peer
      }
      virtual_ipaddress {
        10.20.0.100
      }
    }
    EOF
    systemctl restart keepalived
---
apiVersion: compute.sostackit.dev/v1alpha1
kind: StackitMachine
metadata:
  name: front-a
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  availabilityZone: eu01-1
  machineType: c2i.2
  image:
    name: Ubuntu 24.04
  network:
    ref:
      name: front
    ipv4Address: 10.20.0.11
    allowedAddresses: [10.20.0.100]
  securityGroupRefs:
    - name: front
  userDataFrom:
    configMapKeyRef: {name: front, key: user-data}
---
apiVersion: compute.sostackit.dev/v1alpha1
kind: StackitMachine
metadata:
  name: front-b
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  availabilityZone: eu01-2
  machineType: c2i.2
  image:
    name: Ubuntu 24.04
  network:
    ref:
      name: front
    ipv4Address: 10.20.0.12
    allowedAddresses: [10.20.0.100]
  securityGroupRefs:
    - name: front
  userDataFrom:
    configMapKeyRef: {name: front, key: user-data}
