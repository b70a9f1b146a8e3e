# A firewall between two networks. Its guest sees the WAN first and the LAN second.
# Put in the URL of your appliance's image, and what sha256sum prints for it.
#
# STACKIT filters nothing on these interfaces, so all of the internet reaches the WAN side. Use an
# image that drops what comes in there, or leave out publicIp until it is set up.
apiVersion: compute.sostackit.dev/v1alpha1
kind: Network
metadata:
  name: wan
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  ipv4:
    prefix: 10.10.0.0/24
---
# STACKIT puts no router in this network, so the firewall can have the gateway's address.
apiVersion: compute.sostackit.dev/v1alpha1
kind: Network
metadata:
  name: lan
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  routed: false
  ipv4:
    prefix: 10.30.0.0/24
    gateway: 10.30.0.1
---
apiVersion: compute.sostackit.dev/v1alpha1
kind: StackitMachine
metadata:
  name: firewall
spec:
  projectId: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a
  machineType: c2i.2
  image:
    url: https://images.example.com/firewall.qcow2
    diskFormat: qcow2
    sha256: ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff
  agent: false
  publicIp: true
  network:
    ref:
      name: wan
    ipv4Address: 10.10.0.10
    nicSecurity: false
  interfaces:
    - name: lan
      network:
        ref:
          name: lan
      ipv4Address: 10.30.0.1
      nicSecurity: false
