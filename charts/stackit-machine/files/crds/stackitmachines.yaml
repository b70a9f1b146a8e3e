# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: stackitmachines.compute.sostackit.dev
spec:
  group: compute.sostackit.dev
  names:
    categories:
    - stackit
    kind: StackitMachine
    plural: stackitmachines
    shortNames:
    - svm
    singular: stackitmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.machineType
      name: Type
      type: string
    - jsonPath: .status.addresses[?(@.type=="InternalIP")].address
      name: Internal-IP
      type: string
    - jsonPath: .status.addresses[?(@.type=="ExternalIP")].address
      name: External-IP
      type: string
    - jsonPath: .spec.template.name
      name: Template
      priority: 1
      type: string
    - jsonPath: .status.serverId
      name: ID
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A virtual machine on STACKIT, with its network, disks, address, firewall and
          key.
        properties:
          metadata:
            properties:
              name:
                maxLength: 253
                type: string
            type: object
          spec:
            description: The desired state.
            properties:
              affinityGroupId:
                description: UUID of the server's affinity group. A change needs a new server.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              agent:
                description: "Whether STACKIT installs its server agent. Default: as the image says. A change needs a new server."
                type: boolean
              availabilityZone:
                description: "Zone of the server and its disks. Default: `<region>-1`. Fixed once a disk exists."
                maxLength: 32
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              bootVolume:
                description: The boot disk.
                nullable: true
                properties:
                  deletionPolicy:
                    description: "Whether the disk is deleted or left when the machine no longer needs it. Default: `Delete`."
                    enum:
                    - Delete
                    - Retain
                    type: string
                  encryption:
                    description: The key to encrypt the disk with. Fixed for the life of the disk.
                    properties:
                      keyId:
                        description: UUID of the key.
                        maxLength: 36
                        pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                        type: string
                      keyVersion:
                        description: Version of the key.
                        format: int64
                        minimum: 1.0
                        type: integer
                      keyringId:
                        description: UUID of the key ring.
                        maxLength: 36
                        pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                        type: string
                      serviceAccount:
                        description: Mail address of a service account that may use the key.
                        maxLength: 255
                        pattern: ^[^@\s/]+@[a-z0-9-]+(\.[a-z0-9-]+)+$
                        type: string
                    required:
                    - keyId
                    - keyVersion
                    - keyringId
                    - serviceAccount
                    type: object
                  importId:
                    description: UUID of a volume to take over as the boot disk.
                    maxLength: 36
                    pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                    type: string
                  performanceClass:
                    description: >-
                      Performance class, such as `storage_premium_perf4`. Fixed for the life of the
                      disk.
                    maxLength: 127
                    pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$
                    type: string
                  size:
                    description: "Size in GB. Default: 32, or more if the image needs it, or what an imported disk has. It can only grow."
                    format: int64
                    maximum: 16000.0
                    minimum: 1.0
                    type: integer
                type: object
              configDrive:
                description: "Offers the user data on a drive as well, which some images need. Default: true where there is user data. A change needs a new server."
                type: boolean
              credentialsRef:
                description: "Secret in this namespace that holds a service account key. Default: the operator's own key."
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              deletionPolicy:
                description: "`Retain` leaves everything in the cloud when the machine is deleted, and any disk or address that an edit drops. Default: `Delete`."
                enum:
                - Delete
                - Retain
                type: string
              deletionProtection:
                description: "Refuses deletion of the machine until this is switched off, and keeps any disk or address that an edit drops. Default: false."
                type: boolean
              egress:
                description: "The only outgoing traffic that the machine's own security group allows, so list DNS and the metadata service if the guest needs them. An empty list allows none. Default: all."
                items:
                  description: Outgoing traffic to allow. Needs exactly one of `to` and `toGroup`.
                  properties:
                    description:
                      description: Description in STACKIT.
                      maxLength: 255
                      type: string
                    endPort:
                      description: The last port of a range.
                      format: int64
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    icmpCode:
                      description: The ICMP code. Needs `icmpType`, and defaults to 0.
                      format: int64
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    icmpType:
                      description: "The ICMP type, other than 0. Default: every type."
                      format: int64
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    port:
                      description: "The port, or the first of a range. Default: every port."
                      format: int64
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    protocol:
                      description: "A protocol's name or number, or `any` for all. Default: `tcp`."
                      maxLength: 16
                      pattern: >-
                        ^(any|ah|dccp|egp|esp|gre|icmp|igmp|ipip|ipv6-(encap|frag|icmp|nonxt|opts|route)|ospf|pgm|rsvp|sctp|tcp|udp|udplite|vrrp|[1-9]?[0-9]|1[0-9][0-9]|2[0-4][0-9]|25[0-5])$
                      type: string
                    to:
                      description: The addresses that may be reached, in CIDR notation. `0.0.0.0/0` is all of IPv4.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: >-
                          must be in CIDR notation, such as 203.0.113.0/24, or 203.0.113.7/32 for one
                          address
                        rule: isCIDR(self)
                    toGroup:
                      description: >-
                        Name of a SecurityGroup whose members may be reached, over IPv4. A machine's
                        own group has the machine's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of to and toGroup
                    rule: "(has(self.to) ? 1 : 0) + (has(self.toGroup) ? 1 : 0) == 1"
                  - message: toGroup stands for IPv4 addresses; for a protocol of IPv6, give a prefix in to
                    rule: "!has(self.toGroup) || !has(self.protocol) || !(self.protocol.startsWith('ipv6-') || self.protocol == '58')"
                  - message: endPort needs a port that is not above it
                    rule: "!has(self.endPort) || has(self.port) && self.port <= self.endPort"
                  - message: port needs a protocol that has ports, such as tcp or udp
                    rule: "!has(self.port) || !has(self.protocol) || self.protocol in ['tcp', 'udp', 'sctp', 'dccp', 'udplite', '6', '17', '132', '33', '136']"
                  - message: icmpType needs the protocol icmp or ipv6-icmp
                    rule: "!has(self.icmpType) || has(self.protocol) && self.protocol in ['icmp', 'ipv6-icmp', '1', '58']"
                  - message: icmpCode needs icmpType
                    rule: "!has(self.icmpCode) || has(self.icmpType)"
                  - message: >-
                      STACKIT reads icmpType 0 as all of ICMP; remove the rule, since a stateful
                      group lets replies in anyway, or remove icmpType
                    rule: "!has(self.icmpType) || self.icmpType != 0"
                  - message: protocol 0 stands for every protocol; write any if you mean that
                    rule: "!has(self.protocol) || self.protocol != '0'"
                maxItems: 500
                type: array
              firewall:
                description: >-
                  Incoming traffic to allow, in the machine's own security group. An empty list
                  allows none. Without this, `egress` and `securityGroupRefs`, the machine has the
                  project's default group.
                items:
                  description: Incoming traffic to allow. Needs exactly one of `from` and `fromGroup`.
                  properties:
                    description:
                      description: Description in STACKIT.
                      maxLength: 255
                      type: string
                    endPort:
                      description: The last port of a range.
                      format: int64
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    from:
                      description: The addresses that may connect, in CIDR notation. `0.0.0.0/0` is everyone.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: >-
                          must be in CIDR notation, such as 203.0.113.0/24, or 203.0.113.7/32 for one
                          address
                        rule: isCIDR(self)
                    fromGroup:
                      description: >-
                        Name of a SecurityGroup whose members may connect, over IPv4. A machine's own
                        group has the machine's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    icmpCode:
                      description: The ICMP code. Needs `icmpType`, and defaults to 0.
                      format: int64
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    icmpType:
                      description: "The ICMP type, other than 0. Default: every type."
                      format: int64
                      maximum: 255.0
                      minimum: 0.0
                      type: integer
                    port:
                      description: "The port, or the first of a range. Default: every port."
                      format: int64
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    protocol:
                      description: "A protocol's name or number, or `any` for all. Default: `tcp`."
                      maxLength: 16
                      pattern: >-
                        ^(any|ah|dccp|egp|esp|gre|icmp|igmp|ipip|ipv6-(encap|frag|icmp|nonxt|opts|route)|ospf|pgm|rsvp|sctp|tcp|udp|udplite|vrrp|[1-9]?[0-9]|1[0-9][0-9]|2[0-4][0-9]|25[0-5])$
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of from and fromGroup
                    rule: "(has(self.from) ? 1 : 0) + (has(self.fromGroup) ? 1 : 0) == 1"
                  - message: >-
                      fromGroup stands for IPv4 addresses; for a protocol of IPv6, give a prefix in
                      from
                    rule: "!has(self.fromGroup) || !has(self.protocol) || !(self.protocol.startsWith('ipv6-') || self.protocol == '58')"
                  - message: endPort needs a port that is not above it
                    rule: "!has(self.endPort) || has(self.port) && self.port <= self.endPort"
                  - message: port needs a protocol that has ports, such as tcp or udp
                    rule: "!has(self.port) || !has(self.protocol) || self.protocol in ['tcp', 'udp', 'sctp', 'dccp', 'udplite', '6', '17', '132', '33', '136']"
                  - message: icmpType needs the protocol icmp or ipv6-icmp
                    rule: "!has(self.icmpType) || has(self.protocol) && self.protocol in ['icmp', 'ipv6-icmp', '1', '58']"
                  - message: icmpCode needs icmpType
                    rule: "!has(self.icmpCode) || has(self.icmpType)"
                  - message: >-
                      STACKIT reads icmpType 0 as all of ICMP; remove the rule, since a stateful
                      group lets replies in anyway, or remove icmpType
                    rule: "!has(self.icmpType) || self.icmpType != 0"
                  - message: protocol 0 stands for every protocol; write any if you mean that
                    rule: "!has(self.protocol) || self.protocol != '0'"
                maxItems: 500
                type: array
              image:
                description: >-
                  What the boot disk is made from. Required without `template`, unless that disk
                  is imported. Another image needs a new server and a new boot disk.
                properties:
                  architecture:
                    description: "CPU architecture to look `name` up for, or of the file at `url`. Default: `x86`."
                    enum:
                    - x86
                    - arm64
                    type: string
                  diskFormat:
                    description: Format of the file at `url`. Required with `url`.
                    enum:
                    - raw
                    - qcow2
                    - iso
                    type: string
                  id:
                    description: UUID of an image.
                    maxLength: 36
                    pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                    type: string
                  name:
                    description: Name of an image, such as `Ubuntu 24.04`. It is resolved once, then pinned.
                    maxLength: 255
                    pattern: \S
                    type: string
                  ref:
                    description: An Image object that the machine does not own.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                  sha256:
                    description: SHA-256 that the file at `url` must have, in hex.
                    maxLength: 64
                    pattern: ^[0-9a-fA-F]{64}$
                    type: string
                  url:
                    description: >-
                      URL of a file to import. It must be https and public, unless the operator
                      allows its host.
                    maxLength: 8192
                    pattern: ^https?://[^\s/?#]\S*$
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set exactly one of name, id, ref and url
                  rule: "(has(self.name) ? 1 : 0) + (has(self.id) ? 1 : 0) + (has(self.ref) ? 1 : 0) + (has(self.url) ? 1 : 0) == 1"
                - message: url needs diskFormat
                  rule: "!has(self.url) || has(self.diskFormat)"
                - message: diskFormat needs url
                  rule: "!has(self.diskFormat) || has(self.url)"
                - message: sha256 needs url
                  rule: "!has(self.sha256) || has(self.url)"
                - message: architecture excludes id and ref; remove one side
                  rule: "!has(self.architecture) || !(has(self.id) || has(self.ref))"
              importId:
                description: >-
                  UUID of a running server to take over, with its boot disk. It keeps its network
                  unless `network` is set, and with `publicIp` its address.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              interfaces:
                description: >-
                  Further interfaces, in the order that a new server's guest sees. They are
                  attached and detached while the server runs.
                items:
                  description: A further network interface. Needs exactly one of `network` and `ref`.
                  properties:
                    allowedAddresses:
                      description: >-
                        Further addresses and prefixes that may send from the interface, such as a
                        floating address.
                      items:
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be an address or a prefix, such as 10.0.0.100 or 192.168.0.0/16
                          rule: isIP(self) || isCIDR(self)
                      maxItems: 64
                      type: array
                    ipv4Address:
                      description: "The interface's IPv4 address. Default: one that STACKIT assigns once, and that is then kept. Another one for the first interface needs a new server."
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IPv4 address without a prefix length, such as 10.0.0.10
                        rule: isIP(self) && !self.contains(':')
                    name:
                      description: >-
                        Identifies the interface, which keeps its address for as long as it keeps this
                        name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    network:
                      description: >-
                        The network of an interface that the machine owns. It has the machine's
                        security groups.
                      properties:
                        id:
                          description: UUID of a network to join.
                          maxLength: 36
                          pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                          type: string
                        ref:
                          description: A Network object to join.
                          properties:
                            name:
                              description: Name of the object.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - name
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-validations:
                      - message: set exactly one of id and ref
                        rule: "(has(self.id) ? 1 : 0) + (has(self.ref) ? 1 : 0) == 1"
                    nicSecurity:
                      description: "False lets all traffic pass the interface, whatever the machine's firewall says, as a router needs. Default: true."
                      type: boolean
                    ref:
                      description: >-
                        A NetworkInterface object to attach without owning it. It keeps its own
                        security groups. Excludes every other field but `name`.
                      properties:
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: "nicSecurity: false lets all traffic pass, so it excludes allowedAddresses; remove one side"
                    rule: "!has(self.nicSecurity) || self.nicSecurity || !has(self.allowedAddresses) || size(self.allowedAddresses) == 0"
                  - message: set exactly one of network and ref
                    rule: "(has(self.network) ? 1 : 0) + (has(self.ref) ? 1 : 0) == 1"
                  - message: ref excludes ipv4Address, allowedAddresses and nicSecurity; remove one side
                    rule: "!has(self.ref) || !(has(self.ipv4Address) || has(self.allowedAddresses) || has(self.nicSecurity))"
                maxItems: 15
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: two entries refer to the same NetworkInterface
                  rule: >-
                    self.all(a, !has(a.ref) || self.exists_one(b, has(b.ref) && b.ref.name ==
                    a.ref.name))
              labels:
                additionalProperties:
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                description: >-
                  STACKIT labels for everything that the machine owns. Keys cannot start with
                  `stackit-` or `sostackit.dev.`.
                maxProperties: 64
                nullable: true
                type: object
                x-kubernetes-validations:
                - message: >-
                    a key has 1 to 63 letters, digits, '-', '_' and '.', with a letter or digit at
                    both ends; STACKIT allows no '/'
                  rule: self.all(key, key.matches('^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                - message: keys that start with 'stackit-' or 'sostackit.dev.' are reserved
                  rule: self.all(key, !key.startsWith('stackit-') && !key.startsWith('sostackit.dev.'))
              machineType:
                description: >-
                  Machine type, such as `g2i.2`. Required without `template`. A change resizes
                  the server.
                maxLength: 127
                pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$
                type: string
              metadata:
                additionalProperties:
                  maxLength: 255
                  pattern: ^.*$
                  type: string
                description: Entries for the server's metadata service.
                maxProperties: 128
                nullable: true
                type: object
                x-kubernetes-validations:
                - message: a key has 1 to 255 letters, digits, spaces, '-', '_', ':' and '.'
                  rule: self.all(key, key.matches('^[-A-Za-z0-9_:. ]+$') && size(key) <= 255)
              network:
                description: "The first interface, and its network: the machine's own, or another to join."
                properties:
                  allowedAddresses:
                    description: >-
                      Further addresses and prefixes that may send from the interface, such as a
                      floating address.
                    items:
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be an address or a prefix, such as 10.0.0.100 or 192.168.0.0/16
                        rule: isIP(self) || isCIDR(self)
                    maxItems: 64
                    type: array
                  dhcp:
                    description: Whether the network serves DHCP. STACKIT's default is true.
                    type: boolean
                  id:
                    description: UUID of a network to join. A change needs a new server.
                    maxLength: 36
                    pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                    type: string
                  ipv4:
                    description: The IPv4 subnet. A change to a create-only field needs a new server.
                    properties:
                      gateway:
                        description: "Address of the gateway. Needs `prefix`. Default: the prefix's first address."
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be an ipv4 address
                          rule: isIP(self) && !self.contains(':')
                      nameservers:
                        description: >-
                          Addresses of DNS servers. Unset gives STACKIT's defaults; an empty list gives
                          none.
                        items:
                          maxLength: 49
                          type: string
                          x-kubernetes-validations:
                          - message: must be an ipv4 address
                            rule: isIP(self) && !self.contains(':')
                        maxItems: 3
                        type: array
                      prefix:
                        description: The prefix in CIDR notation. Excludes `prefixLength`. Create-only.
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be a prefix such as 10.0.0.0/24
                          rule: isCIDR(self) && !self.contains(':')
                      prefixLength:
                        description: Length of a prefix that STACKIT picks. Excludes `prefix`. Create-only.
                        format: int64
                        maximum: 29.0
                        minimum: 8.0
                        type: integer
                      vpcNetworkRangeId:
                        description: UUID of the VPC range that the prefix comes from. Create-only.
                        maxLength: 36
                        pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set only one of prefix and prefixLength
                      rule: "(has(self.prefix) ? 1 : 0) + (has(self.prefixLength) ? 1 : 0) <= 1"
                    - message: gateway needs prefix
                      rule: "!has(self.gateway) || has(self.prefix)"
                  ipv4Address:
                    description: "The interface's IPv4 address. Default: one that STACKIT assigns once, and that is then kept. Another one for the first interface needs a new server."
                    maxLength: 49
                    type: string
                    x-kubernetes-validations:
                    - message: must be an IPv4 address without a prefix length, such as 10.0.0.10
                      rule: isIP(self) && !self.contains(':')
                  ipv6:
                    description: The IPv6 subnet. A change to a create-only field needs a new server.
                    properties:
                      gateway:
                        description: "Address of the gateway. Needs `prefix`. Default: the prefix's first address."
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be an ipv6 address
                          rule: isIP(self) && self.contains(':')
                      nameservers:
                        description: >-
                          Addresses of DNS servers. Unset gives STACKIT's defaults; an empty list gives
                          none.
                        items:
                          maxLength: 49
                          type: string
                          x-kubernetes-validations:
                          - message: must be an ipv6 address
                            rule: isIP(self) && self.contains(':')
                        maxItems: 3
                        type: array
                      prefix:
                        description: The prefix in CIDR notation. Excludes `prefixLength`. Create-only.
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be a prefix such as 2001:db8::/64
                          rule: isCIDR(self) && self.contains(':')
                      prefixLength:
                        description: Length of a prefix that STACKIT picks. Excludes `prefix`. Create-only.
                        format: int64
                        maximum: 128.0
                        minimum: 56.0
                        type: integer
                      vpcNetworkRangeId:
                        description: UUID of the VPC range that the prefix comes from. Create-only.
                        maxLength: 36
                        pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set only one of prefix and prefixLength
                      rule: "(has(self.prefix) ? 1 : 0) + (has(self.prefixLength) ? 1 : 0) <= 1"
                    - message: gateway needs prefix
                      rule: "!has(self.gateway) || has(self.prefix)"
                  nicSecurity:
                    description: "False lets all traffic pass the interface, whatever the machine's firewall says, as a router needs. Default: true."
                    type: boolean
                  ref:
                    description: A Network object to join. A change needs a new server.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                  routed:
                    description: Whether other networks can reach this one. A change needs a new server.
                    type: boolean
                  routingTableId:
                    description: UUID of the routing table.
                    maxLength: 36
                    pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                    type: string
                  vpcId:
                    description: UUID of the VPC that the network belongs to. A change needs a new server.
                    maxLength: 36
                    pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set only one of id and ref
                  rule: "(has(self.id) ? 1 : 0) + (has(self.ref) ? 1 : 0) <= 1"
                - message: id excludes dhcp, routed, routingTableId, vpcId, ipv4 and ipv6; remove one side
                  rule: "!has(self.id) || !(has(self.dhcp) || has(self.routed) || has(self.routingTableId) || has(self.vpcId) || has(self.ipv4) || has(self.ipv6))"
                - message: ref excludes dhcp, routed, routingTableId, vpcId, ipv4 and ipv6; remove one side
                  rule: "!has(self.ref) || !(has(self.dhcp) || has(self.routed) || has(self.routingTableId) || has(self.vpcId) || has(self.ipv4) || has(self.ipv6))"
                - message: "nicSecurity: false lets all traffic pass, so it excludes allowedAddresses; remove one side"
                  rule: "!has(self.nicSecurity) || self.nicSecurity || !has(self.allowedAddresses) || size(self.allowedAddresses) == 0"
              overrides:
                description: Patches for rendered children, applied in order.
                items:
                  description: A patch for the rendered children of one kind.
                  properties:
                    kind:
                      description: Kind of the children to patch, such as `Server`.
                      maxLength: 63
                      minLength: 1
                      type: string
                    name:
                      description: "Name of the child to patch. Default: every child of the kind."
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    patch:
                      description: JSON Patch (RFC 6902) operations.
                      items:
                        anyOf:
                        - properties:
                            op:
                              enum:
                              - add
                              - replace
                              - test
                          required:
                          - value
                        - properties:
                            op:
                              enum:
                              - move
                              - copy
                          required:
                          - from
                        - properties:
                            op:
                              enum:
                              - remove
                          required:
                          - path
                        properties:
                          from:
                            description: JSON pointer to the source of a `move` or `copy`.
                            maxLength: 1024
                            pattern: ^(/([^~]|~[01])*)?$
                            type: string
                          op:
                            description: The operation.
                            enum:
                            - add
                            - remove
                            - replace
                            - move
                            - copy
                            - test
                            type: string
                          path:
                            description: JSON pointer to the target, such as `/spec/configDrive`.
                            maxLength: 1024
                            pattern: ^(/([^~]|~[01])*)?$
                            type: string
                          value:
                            description: The value of an `add`, `replace` or `test`.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - op
                        - path
                        type: object
                      maxItems: 100
                      type: array
                  required:
                  - kind
                  - patch
                  type: object
                maxItems: 100
                type: array
              paused:
                description: Stops all changes to the machine's children and to the cloud, deletion included.
                type: boolean
              powerState:
                description: "Whether the server runs, is stopped (and still billed), or is deallocated. Default: `Active`."
                enum:
                - Active
                - Inactive
                - Deallocated
                type: string
              projectId:
                description: UUID of the STACKIT project. Cannot be changed.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              publicIp:
                description: "Gives the machine a public IPv4 address. Default: false."
                type: boolean
              region:
                description: "STACKIT region. Default: `eu01`. Cannot be changed."
                maxLength: 16
                pattern: ^[a-z]+[0-9]+$
                type: string
              securityGroupRefs:
                description: >-
                  SecurityGroup objects to join, beside the machine's own. What any of them
                  allows is allowed.
                items:
                  description: Names an object in the same namespace.
                  properties:
                    name:
                      description: Name of the object.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 63
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              serviceAccountMails:
                description: >-
                  The service account to attach. Unset leaves the server's alone; an empty list
                  removes it.
                items:
                  maxLength: 255
                  pattern: ^[^@\s/]+@[a-z0-9-]+(\.[a-z0-9-]+)+$
                  type: string
                maxItems: 1
                type: array
              ssh:
                description: The key to log in with. A change needs a new server.
                properties:
                  generate:
                    description: Makes an Ed25519 key once, and keeps it in the Secret `<machine>-connection`.
                    type: boolean
                  keypairName:
                    description: Name of a key pair that the service account already has.
                    maxLength: 127
                    pattern: ^[A-Za-z0-9@._-]+$
                    type: string
                  publicKey:
                    description: An RSA, Ed25519 or ECDSA key in OpenSSH format.
                    maxLength: 8192
                    pattern: >-
                      ^(ssh-rsa|ssh-ed25519|ecdsa-sha2-nistp(256|384|521))[
                      \t]+[A-Za-z0-9+/]+={0,3}([ \t].*)?\s*$
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set only one of publicKey and keypairName
                  rule: "(has(self.publicKey) ? 1 : 0) + (has(self.keypairName) ? 1 : 0) <= 1"
                - message: generate excludes publicKey and keypairName; remove one side
                  rule: "!(has(self.generate) && self.generate) || !(has(self.publicKey) || has(self.keypairName))"
              template:
                description: A MachineTemplate that gives defaults and further children.
                properties:
                  name:
                    description: Name of the MachineTemplate.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  values:
                    description: Values for the template's `parameters`.
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - name
                type: object
              updatePolicy:
                description: "`Replace` allows edits that need a new server. Default: `InPlace`."
                enum:
                - InPlace
                - Replace
                type: string
              userData:
                description: >-
                  User data for cloud-init, as plain text. Excludes `userDataFrom`. A change
                  needs a new server.
                maxLength: 49149
                type: string
              userDataFrom:
                description: >-
                  Where to read the user data when the server is made. Another source needs a new
                  server; new content in the same source changes nothing.
                properties:
                  configMapKeyRef:
                    description: A key of a ConfigMap in this namespace.
                    properties:
                      key:
                        description: The key that holds the data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  secretKeyRef:
                    description: A key of a Secret in this namespace.
                    properties:
                      key:
                        description: The key that holds the data.
                        maxLength: 253
                        pattern: ^[-._A-Za-z0-9]+$
                        type: string
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set exactly one of secretKeyRef and configMapKeyRef
                  rule: "(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) == 1"
              volumes:
                description: Data disks. They are attached, grown and detached while the server runs.
                items:
                  description: A data disk.
                  properties:
                    deletionPolicy:
                      description: "Whether the disk is deleted or left when this entry or the machine goes. Default: `Retain`."
                      enum:
                      - Delete
                      - Retain
                      type: string
                    encryption:
                      description: The key to encrypt the disk with. Fixed for the life of the disk.
                      properties:
                        keyId:
                          description: UUID of the key.
                          maxLength: 36
                          pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                          type: string
                        keyVersion:
                          description: Version of the key.
                          format: int64
                          minimum: 1.0
                          type: integer
                        keyringId:
                          description: UUID of the key ring.
                          maxLength: 36
                          pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                          type: string
                        serviceAccount:
                          description: Mail address of a service account that may use the key.
                          maxLength: 255
                          pattern: ^[^@\s/]+@[a-z0-9-]+(\.[a-z0-9-]+)+$
                          type: string
                      required:
                      - keyId
                      - keyVersion
                      - keyringId
                      - serviceAccount
                      type: object
                    importId:
                      description: UUID of a volume to take over.
                      maxLength: 36
                      pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                      type: string
                    name:
                      description: "Identifies the disk: the same name on a machine of the same name gets the same disk."
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    performanceClass:
                      description: >-
                        Performance class, such as `storage_premium_perf4`. Fixed for the life of the
                        disk.
                      maxLength: 127
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$
                      type: string
                    ref:
                      description: >-
                        A Volume object to attach without owning it. Excludes every other field but
                        `name`.
                      properties:
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    size:
                      description: >-
                        Size in GB. Required for an empty disk or one made from an image. It can only
                        grow.
                      format: int64
                      maximum: 16000.0
                      minimum: 1.0
                      type: integer
                    source:
                      description: What to fill the disk from. Fixed for the life of the disk.
                      properties:
                        id:
                          description: UUID of the source.
                          maxLength: 36
                          pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                          type: string
                        type:
                          description: What the UUID stands for.
                          enum:
                          - image
                          - volume
                          - snapshot
                          - backup
                          type: string
                      required:
                      - id
                      - type
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: >-
                      a copy of a volume or snapshot has the encryption of its source; remove
                      encryption, or restore a backup
                    rule: "!has(self.encryption) || !has(self.source) || self.source.type in ['image', 'backup']"
                  - message: >-
                      ref excludes size, performanceClass, source, encryption, deletionPolicy and
                      importId; remove one side
                    rule: "!has(self.ref) || !(has(self.size) || has(self.performanceClass) || has(self.source) || has(self.encryption) || has(self.deletionPolicy) || has(self.importId))"
                  - message: >-
                      size is required, unless the disk comes from ref, importId, or a source other
                      than an image
                    rule: >-
                      has(self.size) || has(self.ref) || has(self.importId) || has(self.source) &&
                      self.source.type != 'image'
                maxItems: 160
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: two entries refer to the same Volume
                  rule: >-
                    self.all(a, !has(a.ref) || self.exists_one(b, has(b.ref) && b.ref.name ==
                    a.ref.name))
            required:
            - projectId
            type: object
            x-kubernetes-validations:
            - message: machineType is required without a template
              rule: has(self.machineType) || has(self.template)
            - message: image is required without a template, unless the boot disk is imported
              rule: >-
                has(self.image) || has(self.template) || has(self.importId) ||
                has(self.bootVolume) && has(self.bootVolume.importId)
            - message: availabilityZone must be in the region, which is eu01 unless region is set
              rule: "!has(self.availabilityZone) || (has(self.region) ? self.availabilityZone.startsWith(self.region + '-') : has(self.template) || self.availabilityZone.startsWith('eu01-'))"
            - message: set only one of userData and userDataFrom
              rule: "(has(self.userData) ? 1 : 0) + (has(self.userDataFrom) ? 1 : 0) <= 1"
            - message: userData may not be more than 49149 bytes
              rule: "!has(self.userData) || size(bytes(self.userData)) <= 49149"
            - message: >-
                firewall and egress may have 500 rules together; move some to a group in
                securityGroupRefs
              rule: "!has(self.firewall) || !has(self.egress) || size(self.firewall) + size(self.egress) <= 500"
            - message: >-
                nicSecurity is false on each of the machine's own interfaces, so firewall,
                egress and security groups would have no effect; remove one side
              rule: "!has(self.network) || !has(self.network.nicSecurity) || self.network.nicSecurity || !(has(self.firewall) || has(self.egress) || has(self.securityGroupRefs) && size(self.securityGroupRefs) > 0) || (has(self.interfaces) ? self.interfaces.exists(it, !has(it.ref) && (!has(it.nicSecurity) || it.nicSecurity)) : has(self.template))"
          status:
            default:
              observedGeneration: -1
            description: "The machine as last observed. Beside the usual conditions it has one for each step: `Rendered`, `Applied` and `ResourcesReady`."
            properties:
              addresses:
                description: "The server's addresses: internal IPv4, public, then IPv6, each with the first interface first."
                items:
                  description: An address of a machine.
                  properties:
                    address:
                      description: The IP address.
                      type: string
                    type:
                      description: Whether the address is private or public.
                      enum:
                      - InternalIP
                      - ExternalIP
                      type: string
                  required:
                  - address
                  - type
                  type: object
                type: array
              built:
                additionalProperties:
                  items:
                    maxLength: 8192
                    type: string
                  maxItems: 4
                  type: array
                description: >-
                  For each field that the server or a disk can't change, the values that mean
                  what was built. Edits are judged by it.
                maxProperties: 1513
                type: object
              checked:
                description: >-
                  The last spec that was checked. A pause tells by it whether it holds anything
                  back.
                properties:
                  ready:
                    default: false
                    description: Whether it was Ready.
                    type: boolean
                  spec:
                    description: A digest of its spec, apart from `paused`.
                    type: string
                required:
                - spec
                type: object
              childKinds:
                description: The kinds of its children, other than this operator's own.
                items:
                  type: string
                type: array
              conditions:
                description: "`Ready`; `Reconciling` while work remains; `Stalled` when a person must act; `Paused`."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              disposal:
                description: What becomes of each child's cloud resource when the child goes.
                properties:
                  children:
                    additionalProperties:
                      description: What the machine asks for one child's cloud resource.
                      properties:
                        appliedGeneration:
                          description: |-
                            The generation of a Server at which it is as the machine asks. Only then may it replace its
                            server.
                          format: int64
                          nullable: true
                          type: integer
                        order:
                          description: What the child is to do as it goes.
                          nullable: true
                          properties:
                            action:
                              description: |-
                                `Delete` the resource, `Retain` it as it is, `Detach` and retain it, or `HandOver` to the
                                next child of this name.
                              enum:
                              - Delete
                              - Retain
                              - Detach
                              - HandOver
                              type: string
                            because:
                              description: Why the resource stays.
                              nullable: true
                              type: string
                            disowned:
                              description: It was given in the knowledge that the child has lost its owner reference.
                              type: boolean
                            uid:
                              description: UID of the child.
                              type: string
                          required:
                          - action
                          - uid
                          type: object
                        policy:
                          description: The last policy that could be worked out.
                          enum:
                          - Delete
                          - Retain
                          type: string
                        released:
                          description: The resource of a child that was deleted by hand, until the next child has it.
                          nullable: true
                          properties:
                            built:
                              additionalProperties:
                                items:
                                  type: string
                                type: array
                              description: That child's `status.built`.
                              nullable: true
                              type: object
                            by:
                              description: UID of the child that had it.
                              type: string
                            credentialsRef:
                              description: The credentials that reach it.
                              nullable: true
                              properties:
                                name:
                                  description: Name of the object.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - name
                              type: object
                            id:
                              description: Its ID.
                              type: string
                            imported:
                              description: That child's mark of an import.
                              nullable: true
                              type: string
                            projectId:
                              description: UUID of its project.
                              type: string
                            region:
                              description: Its region.
                              type: string
                          required:
                          - by
                          - id
                          - projectId
                          - region
                          type: object
                        replace:
                          description: UUID of a server to replace, because its Server object was deleted.
                          nullable: true
                          type: string
                        unconfirmed:
                          description: The policy may have changed unseen, so the resource stays.
                          type: boolean
                      required:
                      - policy
                      type: object
                    description: By the child's `Kind/name`.
                    type: object
                  generation:
                    description: The machine's generation that this was worked out for.
                    format: int64
                    type: integer
                  renderedSpec:
                    description: A digest of the last spec that the template rendered.
                    type: string
                  template:
                    description: The template that this was worked out for, if there was one.
                    properties:
                      generation:
                        description: Its generation.
                        format: int64
                        type: integer
                      uid:
                        description: UID of the template.
                        type: string
                    required:
                    - generation
                    - uid
                    type: object
                required:
                - generation
                type: object
              keptNames:
                additionalProperties:
                  type: string
                description: >-
                  Children that kept their names when the spec spelled them another way, by the
                  `Kind/name` that they would have now.
                type: object
              lastRetry:
                description: >-
                  The last value of the `compute.sostackit.dev/retry` annotation that was acted
                  on.
                type: string
              observedGeneration:
                default: -1
                description: >-
                  The generation that this status describes; -1 until the operator has seen the
                  object.
                format: int64
                type: integer
              resourceStatuses:
                description: A report on each child. One that is being deleted stays until it is gone.
                items:
                  description: A report on one child.
                  properties:
                    generation:
                      description: The child's generation.
                      format: int64
                      type: integer
                    message:
                      description: The child's own message.
                      type: string
                    observedGeneration:
                      description: The generation that the child's status describes.
                      format: int64
                      type: integer
                    ready:
                      description: Whether the child is ready at its current generation.
                      type: boolean
                    reason:
                      description: The child's own reason.
                      type: string
                    resource:
                      description: The child.
                      properties:
                        group:
                          description: API group; empty for the core group.
                          type: string
                        kind:
                          description: Kind.
                          type: string
                        name:
                          description: Name.
                          type: string
                        version:
                          description: API version.
                          type: string
                      required:
                      - group
                      - kind
                      - name
                      - version
                      type: object
                    size:
                      description: Size in GB of one of the machine's disks, as STACKIT reports it.
                      format: int64
                      type: integer
                  required:
                  - ready
                  - resource
                  type: object
                type: array
              serverId:
                description: UUID of the server.
                type: string
              takeOver:
                description: >-
                  UUID of the server that is being taken over, from when all of it matches until
                  all of it is the machine's.
                type: string
              template:
                description: How far the machine has followed its template.
                properties:
                  heldBack:
                    description: A digest of what the template's edit has left waiting for the machine's turn.
                    type: string
                  machineGeneration:
                    description: The machine's generation when it was applied.
                    format: int64
                    type: integer
                  name:
                    description: Name of the MachineTemplate.
                    type: string
                  revision:
                    description: The template's `status.rollout.revision` when it was applied.
                    type: string
                  updating:
                    default: false
                    description: Whether the machine counts against the template's `maxUnavailable`.
                    type: boolean
                required:
                - name
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: "metadata.name must be a DNS label: at most 63 lower-case letters, digits and hyphens, with no dots"
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
        - fieldPath: .spec.projectId
          message: >-
            projectId cannot be changed once something is made there; make a new machine
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.projectId) ? has(oldSelf.spec.projectId) && self.spec.projectId == oldSelf.spec.projectId : !(has(oldSelf.spec.projectId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'projectId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.projectId)) || ('projectId' in oldSelf.status.built ? self.spec.projectId in oldSelf.status.built['projectId'] || self.spec.projectId != '' && '*' in oldSelf.status.built['projectId'] : self.spec.projectId == '')"
        - fieldPath: .spec.region
          message: >-
            region cannot be changed once something is made there; make a new machine
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.region) ? has(oldSelf.spec.region) && self.spec.region == oldSelf.spec.region : !(has(oldSelf.spec.region))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'region' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.region)) || ('region' in oldSelf.status.built ? (has(self.spec.region) ? self.spec.region : 'eu01') in oldSelf.status.built['region'] || (has(self.spec.region) ? self.spec.region : 'eu01') != '' && '*' in oldSelf.status.built['region'] : (has(self.spec.region) ? self.spec.region : 'eu01') == '')"
        - fieldPath: .spec.availabilityZone
          message: >-
            availabilityZone cannot be changed once something is made there; make a new
            machine instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.availabilityZone) ? has(oldSelf.spec.availabilityZone) && self.spec.availabilityZone == oldSelf.spec.availabilityZone : !(has(oldSelf.spec.availabilityZone))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'availabilityZone' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.availabilityZone)) || ('availabilityZone' in oldSelf.status.built ? (has(self.spec.availabilityZone) ? self.spec.availabilityZone : (has(self.spec.region) ? self.spec.region : 'eu01') + '-1') in oldSelf.status.built['availabilityZone'] || (has(self.spec.availabilityZone) ? self.spec.availabilityZone : (has(self.spec.region) ? self.spec.region : 'eu01') + '-1') != '' && '*' in oldSelf.status.built['availabilityZone'] : (has(self.spec.availabilityZone) ? self.spec.availabilityZone : (has(self.spec.region) ? self.spec.region : 'eu01') + '-1') == '')"
        - fieldPath: .spec.image.name
          message: "image.name can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.image) && has(self.spec.image.name)) || !(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '') || has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)"
        - fieldPath: .spec.image.architecture
          message: "image.architecture can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.image) && has(self.spec.image.architecture) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) && self.spec.image.architecture == oldSelf.spec.image.architecture : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.image) && has(self.spec.image.architecture)) || !(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86') || has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)"
        - fieldPath: .spec.image.id
          message: "image.id can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.image) && has(self.spec.image.id)) || !(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '') || has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)"
        - fieldPath: .spec.image.ref
          message: "image.ref can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.image) && has(self.spec.image.ref)) || !(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '') || has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)"
        - fieldPath: .spec.image.url
          message: "image.url can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.image) && has(self.spec.image.url)) || !(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '') || has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)"
        - fieldPath: .spec.image.sha256
          message: "image.sha256 can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.image) && has(self.spec.image.sha256)) || !(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '') || has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)"
        - fieldPath: .spec.image.diskFormat
          message: "image.diskFormat can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.image) && has(self.spec.image.diskFormat)) || !(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '') || has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)"
        - fieldPath: .spec.ssh.publicKey
          message: "ssh.publicKey can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.ssh) && has(self.spec.ssh.publicKey) ? has(oldSelf.spec.ssh) && has(oldSelf.spec.ssh.publicKey) && self.spec.ssh.publicKey == oldSelf.spec.ssh.publicKey : !(has(oldSelf.spec.ssh) && has(oldSelf.spec.ssh.publicKey))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.ssh) && has(self.spec.ssh.publicKey)) || !(has(self.spec.ssh) && has(self.spec.ssh.publicKey)) && has(self.spec.ssh) && has(self.spec.ssh.generate) || ('ssh.publicKey' in oldSelf.status.built ? (has(self.spec.ssh) && has(self.spec.ssh.publicKey) ? self.spec.ssh.publicKey.find('AAAA[A-Za-z0-9+/=]*') : '') in oldSelf.status.built['ssh.publicKey'] || (has(self.spec.ssh) && has(self.spec.ssh.publicKey) ? self.spec.ssh.publicKey.find('AAAA[A-Za-z0-9+/=]*') : '') != '' && '*' in oldSelf.status.built['ssh.publicKey'] : (has(self.spec.ssh) && has(self.spec.ssh.publicKey) ? self.spec.ssh.publicKey.find('AAAA[A-Za-z0-9+/=]*') : '') == '')"
        - fieldPath: .spec.ssh.generate
          message: "ssh.generate can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.ssh) && has(self.spec.ssh.generate) ? has(oldSelf.spec.ssh) && has(oldSelf.spec.ssh.generate) && self.spec.ssh.generate == oldSelf.spec.ssh.generate : !(has(oldSelf.spec.ssh) && has(oldSelf.spec.ssh.generate))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.ssh) && has(self.spec.ssh.generate)) || !(has(self.spec.ssh) && has(self.spec.ssh.generate)) && has(self.spec.ssh) && has(self.spec.ssh.publicKey) || ('ssh.generate' in oldSelf.status.built ? (has(self.spec.ssh) && has(self.spec.ssh.generate) ? (self.spec.ssh.generate ? 'true' : 'false') : 'false') in oldSelf.status.built['ssh.generate'] || (has(self.spec.ssh) && has(self.spec.ssh.generate) ? (self.spec.ssh.generate ? 'true' : 'false') : 'false') != '' && '*' in oldSelf.status.built['ssh.generate'] : (has(self.spec.ssh) && has(self.spec.ssh.generate) ? (self.spec.ssh.generate ? 'true' : 'false') : 'false') == 'false')"
        - fieldPath: .spec.ssh.keypairName
          message: "ssh.keypairName can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.ssh) && has(self.spec.ssh.keypairName) ? has(oldSelf.spec.ssh) && has(oldSelf.spec.ssh.keypairName) && self.spec.ssh.keypairName == oldSelf.spec.ssh.keypairName : !(has(oldSelf.spec.ssh) && has(oldSelf.spec.ssh.keypairName))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.ssh) && has(self.spec.ssh.keypairName)) || ('ssh.keypairName' in oldSelf.status.built ? (has(self.spec.ssh) && has(self.spec.ssh.keypairName) ? string(self.spec.ssh.keypairName) : '') in oldSelf.status.built['ssh.keypairName'] || (has(self.spec.ssh) && has(self.spec.ssh.keypairName) ? string(self.spec.ssh.keypairName) : '') != '' && '*' in oldSelf.status.built['ssh.keypairName'] : (has(self.spec.ssh) && has(self.spec.ssh.keypairName) ? string(self.spec.ssh.keypairName) : '') == '')"
        - fieldPath: .spec.network.id
          message: "network.id can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.id) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.id) && self.spec.network.id == oldSelf.spec.network.id : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.id))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.id)) || !(has(self.spec.network) && has(self.spec.network.id)) && has(self.spec.network) && has(self.spec.network.ref) || ('network.id' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.id) ? string(self.spec.network.id) : '') in oldSelf.status.built['network.id'] || (has(self.spec.network) && has(self.spec.network.id) ? string(self.spec.network.id) : '') != '' && '*' in oldSelf.status.built['network.id'] : (has(self.spec.network) && has(self.spec.network.id) ? string(self.spec.network.id) : '') == '')"
        - fieldPath: .spec.network.ref
          message: "network.ref can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ref) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ref) && self.spec.network.ref == oldSelf.spec.network.ref : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ref))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ref)) || !(has(self.spec.network) && has(self.spec.network.ref)) && has(self.spec.network) && has(self.spec.network.id) || ('network.ref' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ref) ? self.spec.network.ref.name : '') in oldSelf.status.built['network.ref'] || (has(self.spec.network) && has(self.spec.network.ref) ? self.spec.network.ref.name : '') != '' && '*' in oldSelf.status.built['network.ref'] : (has(self.spec.network) && has(self.spec.network.ref) ? self.spec.network.ref.name : '') == '')"
        - fieldPath: .spec.network.ipv4Address
          message: "network.ipv4Address can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ipv4Address) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4Address) && self.spec.network.ipv4Address == oldSelf.spec.network.ipv4Address : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4Address))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ipv4Address)) || !(has(self.spec.network) && has(self.spec.network.ipv4Address)) || ('network.ipv4Address' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ipv4Address) ? string(self.spec.network.ipv4Address) : '') in oldSelf.status.built['network.ipv4Address'] || (has(self.spec.network) && has(self.spec.network.ipv4Address) ? string(self.spec.network.ipv4Address) : '') != '' && '*' in oldSelf.status.built['network.ipv4Address'] : (has(self.spec.network) && has(self.spec.network.ipv4Address) ? string(self.spec.network.ipv4Address) : '') == '')"
        - fieldPath: .spec.network.routed
          message: "network.routed can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.routed) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.routed) && self.spec.network.routed == oldSelf.spec.network.routed : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.routed))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.routed)) || ('network.routed' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.routed) ? (self.spec.network.routed ? 'true' : 'false') : 'true') in oldSelf.status.built['network.routed'] || (has(self.spec.network) && has(self.spec.network.routed) ? (self.spec.network.routed ? 'true' : 'false') : 'true') != '' && '*' in oldSelf.status.built['network.routed'] : (has(self.spec.network) && has(self.spec.network.routed) ? (self.spec.network.routed ? 'true' : 'false') : 'true') == 'true')"
        - fieldPath: .spec.network.vpcId
          message: "network.vpcId can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.vpcId) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.vpcId) && self.spec.network.vpcId == oldSelf.spec.network.vpcId : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.vpcId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.vpcId)) || ('network.vpcId' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.vpcId) ? string(self.spec.network.vpcId) : '') in oldSelf.status.built['network.vpcId'] || (has(self.spec.network) && has(self.spec.network.vpcId) ? string(self.spec.network.vpcId) : '') != '' && '*' in oldSelf.status.built['network.vpcId'] : (has(self.spec.network) && has(self.spec.network.vpcId) ? string(self.spec.network.vpcId) : '') == '')"
        - fieldPath: .spec.network.ipv4.prefix
          message: "network.ipv4.prefix can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefix) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4) && has(oldSelf.spec.network.ipv4.prefix) && self.spec.network.ipv4.prefix == oldSelf.spec.network.ipv4.prefix : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4) && has(oldSelf.spec.network.ipv4.prefix))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefix)) || !(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefix)) || ('network.ipv4.prefix' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefix) ? string(self.spec.network.ipv4.prefix) : '') in oldSelf.status.built['network.ipv4.prefix'] || (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefix) ? string(self.spec.network.ipv4.prefix) : '') != '' && '*' in oldSelf.status.built['network.ipv4.prefix'] : (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefix) ? string(self.spec.network.ipv4.prefix) : '') == '')"
        - fieldPath: .spec.network.ipv4.prefixLength
          message: "network.ipv4.prefixLength can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefixLength) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4) && has(oldSelf.spec.network.ipv4.prefixLength) && self.spec.network.ipv4.prefixLength == oldSelf.spec.network.ipv4.prefixLength : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4) && has(oldSelf.spec.network.ipv4.prefixLength))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefixLength)) || !(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefixLength)) || ('network.ipv4.prefixLength' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefixLength) ? string(self.spec.network.ipv4.prefixLength) : '') in oldSelf.status.built['network.ipv4.prefixLength'] || (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefixLength) ? string(self.spec.network.ipv4.prefixLength) : '') != '' && '*' in oldSelf.status.built['network.ipv4.prefixLength'] : (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.prefixLength) ? string(self.spec.network.ipv4.prefixLength) : '') == '')"
        - fieldPath: .spec.network.ipv4.vpcNetworkRangeId
          message: "network.ipv4.vpcNetworkRangeId can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.vpcNetworkRangeId) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4) && has(oldSelf.spec.network.ipv4.vpcNetworkRangeId) && self.spec.network.ipv4.vpcNetworkRangeId == oldSelf.spec.network.ipv4.vpcNetworkRangeId : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv4) && has(oldSelf.spec.network.ipv4.vpcNetworkRangeId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.vpcNetworkRangeId)) || ('network.ipv4.vpcNetworkRangeId' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.vpcNetworkRangeId) ? string(self.spec.network.ipv4.vpcNetworkRangeId) : '') in oldSelf.status.built['network.ipv4.vpcNetworkRangeId'] || (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.vpcNetworkRangeId) ? string(self.spec.network.ipv4.vpcNetworkRangeId) : '') != '' && '*' in oldSelf.status.built['network.ipv4.vpcNetworkRangeId'] : (has(self.spec.network) && has(self.spec.network.ipv4) && has(self.spec.network.ipv4.vpcNetworkRangeId) ? string(self.spec.network.ipv4.vpcNetworkRangeId) : '') == '')"
        - fieldPath: .spec.network.ipv6.prefix
          message: "network.ipv6.prefix can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefix) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv6) && has(oldSelf.spec.network.ipv6.prefix) && self.spec.network.ipv6.prefix == oldSelf.spec.network.ipv6.prefix : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv6) && has(oldSelf.spec.network.ipv6.prefix))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefix)) || !(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefix)) && has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefixLength) || ('network.ipv6.prefix' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefix) ? string(self.spec.network.ipv6.prefix) : '') in oldSelf.status.built['network.ipv6.prefix'] || (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefix) ? string(self.spec.network.ipv6.prefix) : '') != '' && '*' in oldSelf.status.built['network.ipv6.prefix'] : (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefix) ? string(self.spec.network.ipv6.prefix) : '') == '')"
        - fieldPath: .spec.network.ipv6.prefixLength
          message: "network.ipv6.prefixLength can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefixLength) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv6) && has(oldSelf.spec.network.ipv6.prefixLength) && self.spec.network.ipv6.prefixLength == oldSelf.spec.network.ipv6.prefixLength : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv6) && has(oldSelf.spec.network.ipv6.prefixLength))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefixLength)) || !(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefixLength)) && has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefix) || ('network.ipv6.prefixLength' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefixLength) ? string(self.spec.network.ipv6.prefixLength) : '') in oldSelf.status.built['network.ipv6.prefixLength'] || (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefixLength) ? string(self.spec.network.ipv6.prefixLength) : '') != '' && '*' in oldSelf.status.built['network.ipv6.prefixLength'] : (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.prefixLength) ? string(self.spec.network.ipv6.prefixLength) : '') == '')"
        - fieldPath: .spec.network.ipv6.vpcNetworkRangeId
          message: "network.ipv6.vpcNetworkRangeId can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.vpcNetworkRangeId) ? has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv6) && has(oldSelf.spec.network.ipv6.vpcNetworkRangeId) && self.spec.network.ipv6.vpcNetworkRangeId == oldSelf.spec.network.ipv6.vpcNetworkRangeId : !(has(oldSelf.spec.network) && has(oldSelf.spec.network.ipv6) && has(oldSelf.spec.network.ipv6.vpcNetworkRangeId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.vpcNetworkRangeId)) || ('network.ipv6.vpcNetworkRangeId' in oldSelf.status.built ? (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.vpcNetworkRangeId) ? string(self.spec.network.ipv6.vpcNetworkRangeId) : '') in oldSelf.status.built['network.ipv6.vpcNetworkRangeId'] || (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.vpcNetworkRangeId) ? string(self.spec.network.ipv6.vpcNetworkRangeId) : '') != '' && '*' in oldSelf.status.built['network.ipv6.vpcNetworkRangeId'] : (has(self.spec.network) && has(self.spec.network.ipv6) && has(self.spec.network.ipv6.vpcNetworkRangeId) ? string(self.spec.network.ipv6.vpcNetworkRangeId) : '') == '')"
        - fieldPath: .spec.userData
          message: "userData can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.userData) ? has(oldSelf.spec.userData) && self.spec.userData == oldSelf.spec.userData : !(has(oldSelf.spec.userData))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.userData)) || ('userData' in oldSelf.status.built ? (has(self.spec.userData) ? (self.spec.userData == '' ? '' : string(size(self.spec.userData))) : '') in oldSelf.status.built['userData'] || (has(self.spec.userData) ? (self.spec.userData == '' ? '' : string(size(self.spec.userData))) : '') != '' && '*' in oldSelf.status.built['userData'] : (has(self.spec.userData) ? (self.spec.userData == '' ? '' : string(size(self.spec.userData))) : '') == '')"
        - fieldPath: .spec.userDataFrom
          message: "userDataFrom can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.userDataFrom) ? has(oldSelf.spec.userDataFrom) && self.spec.userDataFrom == oldSelf.spec.userDataFrom : !(has(oldSelf.spec.userDataFrom))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.userDataFrom)) || ('userDataFrom' in oldSelf.status.built ? (has(self.spec.userDataFrom) ? (has(self.spec.userDataFrom.secretKeyRef) ? 'secretKeyRef/' + self.spec.userDataFrom.secretKeyRef.name + '/' + self.spec.userDataFrom.secretKeyRef.key : 'configMapKeyRef/' + self.spec.userDataFrom.configMapKeyRef.name + '/' + self.spec.userDataFrom.configMapKeyRef.key) : '') in oldSelf.status.built['userDataFrom'] || (has(self.spec.userDataFrom) ? (has(self.spec.userDataFrom.secretKeyRef) ? 'secretKeyRef/' + self.spec.userDataFrom.secretKeyRef.name + '/' + self.spec.userDataFrom.secretKeyRef.key : 'configMapKeyRef/' + self.spec.userDataFrom.configMapKeyRef.name + '/' + self.spec.userDataFrom.configMapKeyRef.key) : '') != '' && '*' in oldSelf.status.built['userDataFrom'] : (has(self.spec.userDataFrom) ? (has(self.spec.userDataFrom.secretKeyRef) ? 'secretKeyRef/' + self.spec.userDataFrom.secretKeyRef.name + '/' + self.spec.userDataFrom.secretKeyRef.key : 'configMapKeyRef/' + self.spec.userDataFrom.configMapKeyRef.name + '/' + self.spec.userDataFrom.configMapKeyRef.key) : '') == '')"
        - fieldPath: .spec.configDrive
          message: "configDrive can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.configDrive) ? has(oldSelf.spec.configDrive) && self.spec.configDrive == oldSelf.spec.configDrive : !(has(oldSelf.spec.configDrive))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.configDrive)) || ('configDrive' in oldSelf.status.built ? ((has(self.spec.configDrive) ? self.spec.configDrive : has(self.spec.userData) && self.spec.userData != '' || has(self.spec.userDataFrom)) ? 'true' : 'false') in oldSelf.status.built['configDrive'] || ((has(self.spec.configDrive) ? self.spec.configDrive : has(self.spec.userData) && self.spec.userData != '' || has(self.spec.userDataFrom)) ? 'true' : 'false') != '' && '*' in oldSelf.status.built['configDrive'] : ((has(self.spec.configDrive) ? self.spec.configDrive : has(self.spec.userData) && self.spec.userData != '' || has(self.spec.userDataFrom)) ? 'true' : 'false') == 'false')"
        - fieldPath: .spec.affinityGroupId
          message: "affinityGroupId can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.affinityGroupId) ? has(oldSelf.spec.affinityGroupId) && self.spec.affinityGroupId == oldSelf.spec.affinityGroupId : !(has(oldSelf.spec.affinityGroupId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.affinityGroupId)) || ('affinityGroupId' in oldSelf.status.built ? (has(self.spec.affinityGroupId) ? string(self.spec.affinityGroupId) : '') in oldSelf.status.built['affinityGroupId'] || (has(self.spec.affinityGroupId) ? string(self.spec.affinityGroupId) : '') != '' && '*' in oldSelf.status.built['affinityGroupId'] : (has(self.spec.affinityGroupId) ? string(self.spec.affinityGroupId) : '') == '')"
        - fieldPath: .spec.agent
          message: "agent can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit"
          reason: FieldValueForbidden
          rule: "(has(self.spec.agent) ? has(oldSelf.spec.agent) && self.spec.agent == oldSelf.spec.agent : !(has(oldSelf.spec.agent))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace' || has(self.spec.template) && !(has(self.spec.agent)) || !(has(self.spec.agent)) || ('agent' in oldSelf.status.built ? (has(self.spec.agent) ? (self.spec.agent ? 'true' : 'false') : '') in oldSelf.status.built['agent'] || (has(self.spec.agent) ? (self.spec.agent ? 'true' : 'false') : '') != '' && '*' in oldSelf.status.built['agent'] : (has(self.spec.agent) ? (self.spec.agent ? 'true' : 'false') : '') == '')"
        - fieldPath: .spec.importId
          message: >-
            importId cannot name another server than the one that the machine has; make a
            new machine instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.importId) ? has(oldSelf.spec.importId) && self.spec.importId == oldSelf.spec.importId : !(has(oldSelf.spec.importId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'importId' in oldSelf.status.built) || !(has(self.spec.importId)) || ('importId' in oldSelf.status.built ? (has(self.spec.importId) ? string(self.spec.importId) : '') in oldSelf.status.built['importId'] || (has(self.spec.importId) ? string(self.spec.importId) : '') != '' && '*' in oldSelf.status.built['importId'] : (has(self.spec.importId) ? string(self.spec.importId) : '') == '')"
        - fieldPath: .spec.bootVolume.size
          message: >-
            bootVolume.size cannot shrink below the disk's size in status.built (unset, it
            is 32 or what the image needed); only a change of image makes a new boot disk
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.size) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.size) && self.spec.bootVolume.size == oldSelf.spec.bootVolume.size : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.size))) || has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.size) && has(self.spec.bootVolume) && has(self.spec.bootVolume.size) && self.spec.bootVolume.size >= oldSelf.spec.bootVolume.size || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.bootVolume) && has(self.spec.bootVolume.size)) || !(has(self.spec.bootVolume) && has(self.spec.bootVolume.size)) && (has(self.spec.importId) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId) || 'bootVolume.size' in oldSelf.status.built && ('bootVolume.defaultSize' in oldSelf.status.built ? oldSelf.status.built['bootVolume.size'][0] in oldSelf.status.built['bootVolume.defaultSize'] || oldSelf.status.built['bootVolume.size'][0] != '' && '*' in oldSelf.status.built['bootVolume.defaultSize'] : oldSelf.status.built['bootVolume.size'][0] == '')) || !('bootVolume.size' in oldSelf.status.built) || (has(self.spec.bootVolume) && has(self.spec.bootVolume.size) ? self.spec.bootVolume.size : 32) >= int(oldSelf.status.built['bootVolume.size'][0]) || !((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !((!(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86')) && (!(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '')))"
        - fieldPath: .spec.bootVolume.performanceClass
          message: >-
            bootVolume.performanceClass is fixed for the life of the disk; only a change of
            image makes a new boot disk
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.performanceClass) && self.spec.bootVolume.performanceClass == oldSelf.spec.bootVolume.performanceClass : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.performanceClass))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass)) || !(has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass)) || ('bootVolume.performanceClass' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? string(self.spec.bootVolume.performanceClass) : '') in oldSelf.status.built['bootVolume.performanceClass'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? string(self.spec.bootVolume.performanceClass) : '') != '' && '*' in oldSelf.status.built['bootVolume.performanceClass'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? string(self.spec.bootVolume.performanceClass) : '') == '') || !((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !((!(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86')) && (!(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '')))"
        - fieldPath: .spec.bootVolume.importId
          message: >-
            bootVolume.importId is fixed for the life of the disk; only a change of image
            makes a new boot disk
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.importId) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.importId) && self.spec.bootVolume.importId == oldSelf.spec.bootVolume.importId : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.importId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)) || !(has(self.spec.bootVolume) && has(self.spec.bootVolume.importId)) || ('bootVolume.importId' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.importId) ? string(self.spec.bootVolume.importId) : '') in oldSelf.status.built['bootVolume.importId'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.importId) ? string(self.spec.bootVolume.importId) : '') != '' && '*' in oldSelf.status.built['bootVolume.importId'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.importId) ? string(self.spec.bootVolume.importId) : '') == '') || !((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !((!(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86')) && (!(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '')))"
        - fieldPath: .spec.bootVolume.encryption.keyringId
          message: >-
            bootVolume.encryption.keyringId is fixed for the life of the disk; only a
            change of image makes a new boot disk
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyringId) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.keyringId) && self.spec.bootVolume.encryption.keyringId == oldSelf.spec.bootVolume.encryption.keyringId : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.keyringId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyringId)) || ('bootVolume.encryption.keyringId' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyringId) ? string(self.spec.bootVolume.encryption.keyringId) : '') in oldSelf.status.built['bootVolume.encryption.keyringId'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyringId) ? string(self.spec.bootVolume.encryption.keyringId) : '') != '' && '*' in oldSelf.status.built['bootVolume.encryption.keyringId'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyringId) ? string(self.spec.bootVolume.encryption.keyringId) : '') == '') || !((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !((!(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86')) && (!(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '')))"
        - fieldPath: .spec.bootVolume.encryption.keyId
          message: >-
            bootVolume.encryption.keyId is fixed for the life of the disk; only a change of
            image makes a new boot disk
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyId) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.keyId) && self.spec.bootVolume.encryption.keyId == oldSelf.spec.bootVolume.encryption.keyId : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.keyId))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyId)) || ('bootVolume.encryption.keyId' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyId) ? string(self.spec.bootVolume.encryption.keyId) : '') in oldSelf.status.built['bootVolume.encryption.keyId'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyId) ? string(self.spec.bootVolume.encryption.keyId) : '') != '' && '*' in oldSelf.status.built['bootVolume.encryption.keyId'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyId) ? string(self.spec.bootVolume.encryption.keyId) : '') == '') || !((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !((!(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86')) && (!(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '')))"
        - fieldPath: .spec.bootVolume.encryption.keyVersion
          message: >-
            bootVolume.encryption.keyVersion is fixed for the life of the disk; only a
            change of image makes a new boot disk
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyVersion) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.keyVersion) && self.spec.bootVolume.encryption.keyVersion == oldSelf.spec.bootVolume.encryption.keyVersion : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.keyVersion))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyVersion)) || ('bootVolume.encryption.keyVersion' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyVersion) ? string(self.spec.bootVolume.encryption.keyVersion) : '') in oldSelf.status.built['bootVolume.encryption.keyVersion'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyVersion) ? string(self.spec.bootVolume.encryption.keyVersion) : '') != '' && '*' in oldSelf.status.built['bootVolume.encryption.keyVersion'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.keyVersion) ? string(self.spec.bootVolume.encryption.keyVersion) : '') == '') || !((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !((!(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86')) && (!(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '')))"
        - fieldPath: .spec.bootVolume.encryption.serviceAccount
          message: >-
            bootVolume.encryption.serviceAccount is fixed for the life of the disk; only a
            change of image makes a new boot disk
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.serviceAccount) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.serviceAccount) && self.spec.bootVolume.encryption.serviceAccount == oldSelf.spec.bootVolume.encryption.serviceAccount : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.encryption) && has(oldSelf.spec.bootVolume.encryption.serviceAccount))) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || has(self.spec.template) && !(has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.serviceAccount)) || ('bootVolume.encryption.serviceAccount' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.serviceAccount) ? string(self.spec.bootVolume.encryption.serviceAccount) : '') in oldSelf.status.built['bootVolume.encryption.serviceAccount'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.serviceAccount) ? string(self.spec.bootVolume.encryption.serviceAccount) : '') != '' && '*' in oldSelf.status.built['bootVolume.encryption.serviceAccount'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.encryption) && has(self.spec.bootVolume.encryption.serviceAccount) ? string(self.spec.bootVolume.encryption.serviceAccount) : '') == '') || !((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !((!(has(self.spec.image) && has(self.spec.image.name)) || ('image.name' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') in oldSelf.status.built['image.name'] || (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') != '' && '*' in oldSelf.status.built['image.name'] : (has(self.spec.image) && has(self.spec.image.name) ? string(self.spec.image.name) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.architecture)) && has(self.spec.image) && has(self.spec.image.ref) || has(self.spec.image) && has(self.spec.image.id) || ('image.architecture' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') in oldSelf.status.built['image.architecture'] || (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') != '' && '*' in oldSelf.status.built['image.architecture'] : (has(self.spec.image) && has(self.spec.image.architecture) ? string(self.spec.image.architecture) : 'x86') == 'x86')) && (!(has(self.spec.image) && has(self.spec.image.id)) || ('image.id' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') in oldSelf.status.built['image.id'] || (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') != '' && '*' in oldSelf.status.built['image.id'] : (has(self.spec.image) && has(self.spec.image.id) ? string(self.spec.image.id) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.ref)) || ('image.ref' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') in oldSelf.status.built['image.ref'] || (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') != '' && '*' in oldSelf.status.built['image.ref'] : (has(self.spec.image) && has(self.spec.image.ref) ? self.spec.image.ref.name : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.url)) || has(self.spec.image) && has(self.spec.image.sha256) || ('image.url' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') in oldSelf.status.built['image.url'] || (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') != '' && '*' in oldSelf.status.built['image.url'] : (has(self.spec.image) && has(self.spec.image.url) ? (self.spec.image.url == '' ? '' : string(size(self.spec.image.url))) : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.sha256)) || ('image.sha256' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') in oldSelf.status.built['image.sha256'] || (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['image.sha256'] : (has(self.spec.image) && has(self.spec.image.sha256) ? self.spec.image.sha256.lowerAscii() : '') == '')) && (!(has(self.spec.image) && has(self.spec.image.diskFormat)) || ('image.diskFormat' in oldSelf.status.built ? (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') in oldSelf.status.built['image.diskFormat'] || (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') != '' && '*' in oldSelf.status.built['image.diskFormat'] : (has(self.spec.image) && has(self.spec.image.diskFormat) ? string(self.spec.image.diskFormat) : '') == '')))"
        - fieldPath: .spec.image
          message: >-
            image has no effect on an imported boot disk; to get a new one, remove importId
            in the same edit
          reason: FieldValueForbidden
          rule: "((has(self.spec.image) && has(self.spec.image.name) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.name) && self.spec.image.name == oldSelf.spec.image.name : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.name))) && (has(self.spec.image) && has(self.spec.image.id) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.id) && self.spec.image.id == oldSelf.spec.image.id : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.id))) && (has(self.spec.image) && has(self.spec.image.ref) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.ref) && self.spec.image.ref == oldSelf.spec.image.ref : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.ref))) && (has(self.spec.image) && has(self.spec.image.url) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.url) && self.spec.image.url == oldSelf.spec.image.url : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.url))) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256))) && (has(self.spec.image) && has(self.spec.image.diskFormat) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat) && self.spec.image.diskFormat == oldSelf.spec.image.diskFormat : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.diskFormat))) && (has(self.spec.image) && has(self.spec.image.architecture) ? self.spec.image.architecture : 'x86') == (has(oldSelf.spec.image) && has(oldSelf.spec.image.architecture) ? oldSelf.spec.image.architecture : 'x86')) || !(has(oldSelf.status) && has(oldSelf.status.built) && 'bootVolume.importId' in oldSelf.status.built) || !(has(self.spec.importId) && (has(self.spec.importId) ? has(oldSelf.spec.importId) && self.spec.importId == oldSelf.spec.importId : !(has(oldSelf.spec.importId))) || has(self.spec.bootVolume) && has(self.spec.bootVolume.importId) && (has(self.spec.bootVolume) && has(self.spec.bootVolume.importId) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.importId) && self.spec.bootVolume.importId == oldSelf.spec.bootVolume.importId : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.importId)))) || !has(self.spec.image) || !has(oldSelf.spec.image) || has(self.spec.image) && has(self.spec.image.sha256) && (has(self.spec.image) && has(self.spec.image.sha256) ? has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256) && self.spec.image.sha256 == oldSelf.spec.image.sha256 : !(has(oldSelf.spec.image) && has(oldSelf.spec.image.sha256)))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].size cannot shrink below the disk's size in status.built; add a
            smaller disk of another name, and copy the data
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || !has(n.size) || !(('volumes.' + n.name + '.size') in oldSelf.status.built) || n.size >= int(oldSelf.status.built[('volumes.' + n.name + '.size')][0]) || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && has(o.size) && n.size >= o.size))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].performanceClass is fixed for the life of the disk; add an entry of
            another name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || !(has(n.performanceClass)) || (('volumes.' + n.name + '.performanceClass') in oldSelf.status.built ? (has(n.performanceClass) ? string(n.performanceClass) : '') in oldSelf.status.built[('volumes.' + n.name + '.performanceClass')] || (has(n.performanceClass) ? string(n.performanceClass) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.performanceClass')] : (has(n.performanceClass) ? string(n.performanceClass) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.performanceClass) ? has(o.performanceClass) && n.performanceClass == o.performanceClass : !(has(o.performanceClass)))))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].source.id is fixed for the life of the disk; add an entry of another
            name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || !(has(n.source) && has(n.source.id)) || (('volumes.' + n.name + '.source.id') in oldSelf.status.built ? (has(n.source) && has(n.source.id) ? string(n.source.id) : '') in oldSelf.status.built[('volumes.' + n.name + '.source.id')] || (has(n.source) && has(n.source.id) ? string(n.source.id) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.source.id')] : (has(n.source) && has(n.source.id) ? string(n.source.id) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.source) && has(n.source.id) ? has(o.source) && has(o.source.id) && n.source.id == o.source.id : !(has(o.source) && has(o.source.id)))))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].source.type is fixed for the life of the disk; add an entry of
            another name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || !(has(n.source) && has(n.source.type)) || (('volumes.' + n.name + '.source.type') in oldSelf.status.built ? (has(n.source) && has(n.source.type) ? string(n.source.type) : '') in oldSelf.status.built[('volumes.' + n.name + '.source.type')] || (has(n.source) && has(n.source.type) ? string(n.source.type) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.source.type')] : (has(n.source) && has(n.source.type) ? string(n.source.type) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.source) && has(n.source.type) ? has(o.source) && has(o.source.type) && n.source.type == o.source.type : !(has(o.source) && has(o.source.type)))))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].encryption.keyringId is fixed for the life of the disk; add an entry
            of another name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || (('volumes.' + n.name + '.encryption.keyringId') in oldSelf.status.built ? (has(n.encryption) && has(n.encryption.keyringId) ? string(n.encryption.keyringId) : '') in oldSelf.status.built[('volumes.' + n.name + '.encryption.keyringId')] || (has(n.encryption) && has(n.encryption.keyringId) ? string(n.encryption.keyringId) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.encryption.keyringId')] : (has(n.encryption) && has(n.encryption.keyringId) ? string(n.encryption.keyringId) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.encryption) && has(n.encryption.keyringId) ? has(o.encryption) && has(o.encryption.keyringId) && n.encryption.keyringId == o.encryption.keyringId : !(has(o.encryption) && has(o.encryption.keyringId)))))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].encryption.keyId is fixed for the life of the disk; add an entry of
            another name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || (('volumes.' + n.name + '.encryption.keyId') in oldSelf.status.built ? (has(n.encryption) && has(n.encryption.keyId) ? string(n.encryption.keyId) : '') in oldSelf.status.built[('volumes.' + n.name + '.encryption.keyId')] || (has(n.encryption) && has(n.encryption.keyId) ? string(n.encryption.keyId) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.encryption.keyId')] : (has(n.encryption) && has(n.encryption.keyId) ? string(n.encryption.keyId) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.encryption) && has(n.encryption.keyId) ? has(o.encryption) && has(o.encryption.keyId) && n.encryption.keyId == o.encryption.keyId : !(has(o.encryption) && has(o.encryption.keyId)))))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].encryption.keyVersion is fixed for the life of the disk; add an entry
            of another name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || (('volumes.' + n.name + '.encryption.keyVersion') in oldSelf.status.built ? (has(n.encryption) && has(n.encryption.keyVersion) ? string(n.encryption.keyVersion) : '') in oldSelf.status.built[('volumes.' + n.name + '.encryption.keyVersion')] || (has(n.encryption) && has(n.encryption.keyVersion) ? string(n.encryption.keyVersion) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.encryption.keyVersion')] : (has(n.encryption) && has(n.encryption.keyVersion) ? string(n.encryption.keyVersion) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.encryption) && has(n.encryption.keyVersion) ? has(o.encryption) && has(o.encryption.keyVersion) && n.encryption.keyVersion == o.encryption.keyVersion : !(has(o.encryption) && has(o.encryption.keyVersion)))))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].encryption.serviceAccount is fixed for the life of the disk; add an
            entry of another name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || (('volumes.' + n.name + '.encryption.serviceAccount') in oldSelf.status.built ? (has(n.encryption) && has(n.encryption.serviceAccount) ? string(n.encryption.serviceAccount) : '') in oldSelf.status.built[('volumes.' + n.name + '.encryption.serviceAccount')] || (has(n.encryption) && has(n.encryption.serviceAccount) ? string(n.encryption.serviceAccount) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.encryption.serviceAccount')] : (has(n.encryption) && has(n.encryption.serviceAccount) ? string(n.encryption.serviceAccount) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.encryption) && has(n.encryption.serviceAccount) ? has(o.encryption) && has(o.encryption.serviceAccount) && n.encryption.serviceAccount == o.encryption.serviceAccount : !(has(o.encryption) && has(o.encryption.serviceAccount)))))"
        - fieldPath: .spec.volumes
          message: >-
            volumes[].importId is fixed for the life of the disk; add an entry of another
            name instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes || self.spec.volumes.all(n, !(has(oldSelf.status) && has(oldSelf.status.built) && ('volumes.' + n.name + '.importId') in oldSelf.status.built) || !(has(n.importId)) || (('volumes.' + n.name + '.importId') in oldSelf.status.built ? (has(n.importId) ? string(n.importId) : '') in oldSelf.status.built[('volumes.' + n.name + '.importId')] || (has(n.importId) ? string(n.importId) : '') != '' && '*' in oldSelf.status.built[('volumes.' + n.name + '.importId')] : (has(n.importId) ? string(n.importId) : '') == '') || has(oldSelf.spec.volumes) && oldSelf.spec.volumes.exists(o, o.name == n.name && (has(n.importId) ? has(o.importId) && n.importId == o.importId : !(has(o.importId)))))"
    served: true
    storage: true
    subresources:
      status: {}
