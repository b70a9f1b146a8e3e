# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servers.compute.sostackit.dev
spec:
  group: compute.sostackit.dev
  names:
    categories:
    - stackit
    kind: Server
    plural: servers
    singular: server
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.machineType
      name: Type
      type: string
    - jsonPath: .status.nics[0].ipv4
      name: Address
      type: string
    - jsonPath: .status.powerStatus
      name: Power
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
        description: A server on STACKIT.
        properties:
          spec:
            description: The desired state.
            properties:
              affinityGroupId:
                description: UUID of the affinity group. Create-only.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              agent:
                description: "Whether STACKIT installs its server agent. Default: as the image says. Create-only."
                type: boolean
              availabilityZone:
                description: "Zone, such as `eu01-1`. Default: the boot volume's, or else the metro zone. Create-only."
                maxLength: 32
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$|^$
                type: string
              bootVolume:
                description: The boot volume that is made from the image.
                nullable: true
                properties:
                  deleteOnTermination:
                    description: "Whether the boot volume goes with the server. Default: true for one made from an image."
                    type: boolean
                  performanceClass:
                    description: Performance class. Ignored with `bootVolumeRef`. Create-only.
                    maxLength: 127
                    pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$|^$
                    type: string
                  size:
                    description: Size in GB. Ignored with `bootVolumeRef`. Create-only.
                    format: int64
                    maximum: 16000.0
                    minimum: 1.0
                    type: integer
                type: object
              bootVolumeRef:
                description: Volume object to boot from. It takes precedence over an image. Create-only.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              configDrive:
                description: Offers the user data on a drive as well, which some images need. Create-only.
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
                default: Delete
                description: Whether deleting this object deletes the cloud resource or leaves it.
                enum:
                - Delete
                - Retain
                type: string
              existingId:
                description: >-
                  ID of a resource to observe only. It is never written to or deleted. Cannot be
                  changed.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^$
                type: string
              imageId:
                description: >-
                  UUID of the image to make the boot volume from. Excludes `imageRef`.
                  Create-only.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              imageRef:
                description: Image object to make the boot volume from. Excludes `imageId`. Create-only.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              importId:
                description: ID of a resource made elsewhere, to take over and manage.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              interfaceRefs:
                description: >-
                  NetworkInterface objects, in the order that a new server's guest sees. Another
                  first one takes a new server, and must be in `networkId` or `networkRef` if that
                  is set. The rest can change.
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
                maxItems: 16
                type: array
                x-kubernetes-validations:
                - message: has a duplicate entry; remove one
                  rule: self.all(a, self.exists_one(b, b.name == a.name))
              keypairName:
                description: >-
                  Name of a key pair of the same service account. Excludes `keypairRef`.
                  Create-only.
                maxLength: 127
                pattern: ^[A-Za-z0-9@._-]+$|^$
                type: string
              keypairRef:
                description: KeyPair object to log in with. Excludes `keypairName`. Create-only.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              labels:
                additionalProperties:
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                description: STACKIT labels. Keys cannot start with `stackit-` or `sostackit.dev.`.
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
                  Machine type, such as `g2i.2`. Required for a new server. A change resizes the
                  server.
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
              name:
                description: "Host name in STACKIT. Default: the object's name."
                maxLength: 63
                pattern: >-
                  ^[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?(\.[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?)*$|^$
                type: string
              networkId:
                description: UUID of the network to join. Excludes `networkRef`. Create-only.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              networkRef:
                description: Network object to join. Excludes `networkId`. Create-only.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              paused:
                default: false
                description: Stops all writes to the cloud, deletion included.
                type: boolean
              powerState:
                default: Active
                description: Whether the server runs, is stopped (and still billed), or is deallocated.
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
              region:
                default: eu01
                description: STACKIT region, such as `eu01`. Cannot be changed.
                maxLength: 16
                pattern: ^[a-z]+[0-9]+$
                type: string
              securityGroupRefs:
                description: SecurityGroup objects to attach. Excludes `interfaceRefs`.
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
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              securityGroups:
                description: >-
                  UUIDs of security groups. With no group at all, the server gets the project's
                  default. Excludes `interfaceRefs`.
                items:
                  maxLength: 127
                  pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$
                  type: string
                maxItems: 64
                type: array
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
              updatePolicy:
                default: InPlace
                description: "`Replace` allows edits of create-only fields, by making the server anew. It needs `bootVolumeRef`."
                enum:
                - InPlace
                - Replace
                type: string
              userData:
                description: User data for cloud-init, as plain text. Excludes `userDataFrom`. Create-only.
                maxLength: 49149
                type: string
              userDataFrom:
                description: >-
                  Where to read the user data when the server is made. Excludes `userData`.
                  Create-only.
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
              volumeRefs:
                description: Volume objects to attach as data disks.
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
                maxItems: 160
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - projectId
            type: object
            x-kubernetes-validations:
            - message: set only one of existingId and importId
              rule: "(has(self.existingId) ? 1 : 0) + (has(self.importId) ? 1 : 0) <= 1"
            - message: machineType is required, unless existingId or importId is set
              rule: >-
                has(self.machineType) || has(self.existingId) && self.existingId != '' ||
                has(self.importId)
            - message: >-
                networkId or networkRef or interfaceRefs is required, unless existingId or
                importId is set
              rule: >-
                has(self.networkId) || has(self.networkRef) || has(self.interfaceRefs) ||
                has(self.existingId) && self.existingId != '' || has(self.importId)
            - message: >-
                imageId or imageRef or bootVolumeRef is required, unless existingId or importId
                is set
              rule: >-
                has(self.imageId) || has(self.imageRef) || has(self.bootVolumeRef) ||
                has(self.existingId) && self.existingId != '' || has(self.importId)
            - message: availabilityZone must be in the region
              rule: "!has(self.availabilityZone) || self.availabilityZone == '' || self.availabilityZone.startsWith(self.region + '-') || has(self.existingId) && self.existingId != '' || has(self.importId)"
            - message: set only one of userData and userDataFrom
              rule: "(has(self.userData) ? 1 : 0) + (has(self.userDataFrom) ? 1 : 0) <= 1"
            - message: userData may not be more than 49149 bytes
              rule: "!has(self.userData) || size(bytes(self.userData)) <= 49149"
            - message: set only one of imageId and imageRef
              rule: "(has(self.imageId) ? 1 : 0) + (has(self.imageRef) ? 1 : 0) <= 1"
            - message: set only one of networkId and networkRef
              rule: "(has(self.networkId) ? 1 : 0) + (has(self.networkRef) ? 1 : 0) <= 1"
            - message: set only one of keypairName and keypairRef
              rule: "(has(self.keypairName) ? 1 : 0) + (has(self.keypairRef) ? 1 : 0) <= 1"
            - message: >-
                updatePolicy Replace needs bootVolumeRef, so that the boot disk outlives the
                server
              rule: self.updatePolicy != 'Replace' || has(self.bootVolumeRef)
            - message: volumeRefs cannot name the boot volume
              rule: "!has(self.bootVolumeRef) || !has(self.volumeRefs) || self.volumeRefs.all(v, v.name != self.bootVolumeRef.name)"
            - message: interfaceRefs needs an entry, unless networkId or networkRef is set
              rule: "!has(self.interfaceRefs) || size(self.interfaceRefs) > 0 || has(self.networkId) || has(self.networkRef)"
            - message: "with interfaceRefs, securityGroups belongs on each NetworkInterface: move it there"
              rule: "!has(self.interfaceRefs) || size(self.interfaceRefs) == 0 || !has(self.securityGroups) || size(self.securityGroups) == 0"
            - message: "with interfaceRefs, securityGroupRefs belongs on each NetworkInterface: move it there"
              rule: "!has(self.interfaceRefs) || size(self.interfaceRefs) == 0 || !has(self.securityGroupRefs) || size(self.securityGroupRefs) == 0"
          status:
            default:
              observedGeneration: -1
            description: The server as last observed.
            properties:
              account:
                description: >-
                  The service account that made or found the resource. Only its 404 means that it
                  is gone.
                type: string
              attachedSecurityGroups:
                description: >-
                  UUIDs of the groups that were attached from the spec, and are detached when
                  they leave it.
                items:
                  type: string
                type: array
              attachedVolumes:
                description: >-
                  UUIDs of the volumes that were attached from the spec, and are detached when
                  they leave it.
                items:
                  type: string
                type: array
              bootVolumeId:
                description: UUID of the boot volume.
                type: string
              built:
                additionalProperties:
                  items:
                    maxLength: 8192
                    type: string
                  maxItems: 4
                  type: array
                description: >-
                  For each create-only field, the values that mean what was built. Edits are
                  judged by it.
                maxProperties: 64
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
              defaults:
                additionalProperties:
                  type: string
                description: >-
                  What STACKIT chose for optional fields, as JSON. One that leaves the spec goes
                  back to this.
                type: object
              failure:
                description: >-
                  The last resource that failed before it ever worked. It is forgotten once one
                  works.
                properties:
                  count:
                    description: How many in a row have failed, not counting shortages.
                    format: int64
                    type: integer
                  generation:
                    description: The generation that they were counted for. An edit starts the count anew.
                    format: int64
                    type: integer
                  id:
                    description: Its ID in STACKIT.
                    type: string
                required:
                - count
                - generation
                - id
                type: object
              holder:
                description: UID of `kube-system` in the cluster that holds the resource.
                type: string
              inherited:
                description: What the server has that the spec doesn't give it. A new server gets the same.
                properties:
                  interfaces:
                    description: Further interfaces.
                    items:
                      description: An interface that somebody else attached to the server.
                      properties:
                        nicId:
                          description: UUID of the interface.
                          type: string
                        serverId:
                          description: UUID of the server that it was last seen on.
                          type: string
                      required:
                      - nicId
                      - serverId
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels.
                    type: object
                  metadata:
                    additionalProperties:
                      type: string
                    description: Entries of its metadata.
                    type: object
                  name:
                    description: Its host name.
                    type: string
                  publicIp:
                    description: A public address that no PublicIp object stands for.
                    properties:
                      ip:
                        description: The address.
                        type: string
                      nicId:
                        description: UUID of the interface that it was last seen on.
                        type: string
                    required:
                    - ip
                    - nicId
                    type: object
                  securityGroups:
                    description: UUIDs of security groups.
                    items:
                      type: string
                    type: array
                  serviceAccountMails:
                    description: Service accounts.
                    items:
                      type: string
                    type: array
                  volumes:
                    description: UUIDs of volumes.
                    items:
                      type: string
                    type: array
                type: object
              knownVolumes:
                additionalProperties:
                  type: string
                description: >-
                  The Volumes that have had a disk on this server, each with the UID of that
                  object.
                type: object
              lacksDependency:
                description: >-
                  There is no resource, and none is made until something that it needs is there.
                  Meanwhile the object holds back the deletion of nothing that it refers to.
                type: boolean
              lastFirstNic:
                description: The first interface as last seen, while there is no server or it shows none.
                properties:
                  ipv4:
                    description: Its IPv4 address.
                    type: string
                  ipv6:
                    description: Its IPv6 address.
                    type: string
                  mac:
                    description: Its MAC address.
                    type: string
                  networkId:
                    description: UUID of its network.
                    type: string
                  nicId:
                    description: UUID of the interface.
                    type: string
                  publicIp:
                    description: The public address that points at it.
                    type: string
                type: object
              lastRetry:
                description: >-
                  The last value of the `compute.sostackit.dev/retry` annotation that was acted
                  on.
                type: string
              machineType:
                description: The machine type in effect.
                type: string
              managedLabels:
                description: >-
                  Keys of the labels that were set from the spec, and are removed when they leave
                  it.
                items:
                  type: string
                type: array
              managedMetadata:
                description: >-
                  Keys of the metadata that was set from the spec, and is removed when it leaves
                  it.
                items:
                  type: string
                type: array
              managesServiceAccounts:
                description: Whether the service account was set from the spec.
                type: boolean
              nics:
                description: "The server's network interfaces: those of the spec in its order, and then any others."
                items:
                  description: A network interface.
                  properties:
                    ipv4:
                      description: Its IPv4 address.
                      type: string
                    ipv6:
                      description: Its IPv6 address.
                      type: string
                    mac:
                      description: Its MAC address.
                      type: string
                    networkId:
                      description: UUID of its network.
                      type: string
                    nicId:
                      description: UUID of the interface.
                      type: string
                    publicIp:
                      description: The public address that points at it.
                      type: string
                  type: object
                type: array
              observedGeneration:
                default: -1
                description: >-
                  The generation that this status describes; -1 until the operator has seen the
                  object.
                format: int64
                type: integer
              powerStatus:
                description: Power status in STACKIT's words, such as `RUNNING`.
                type: string
              readyToImport:
                description: >-
                  The resource is as the spec says, and is taken over once the rest of its
                  machine is too.
                type: boolean
              refusal:
                description: A request that STACKIT called invalid. It is not sent again unchanged.
                properties:
                  digest:
                    description: Digest of the request.
                    type: string
                  message:
                    description: STACKIT's answer, and the remedy.
                    type: string
                  purpose:
                    description: "What it was for: `Create`, `Update` or `Delete`."
                    enum:
                    - Create
                    - Update
                    - Delete
                    type: string
                required:
                - digest
                - message
                - purpose
                type: object
              serverId:
                description: UUID of the server.
                type: string
              state:
                description: The resource's state, in STACKIT's words.
                type: string
              successor:
                description: >-
                  UID of `kube-system` in the cluster that has taken the resource over from
                  `holder`.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.existingId
          message: existingId cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.existingId) ? self.spec.existingId : '') == (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '')"
        - fieldPath: .spec.importId
          message: >-
            importId cannot name another server than the one in the status; make a new
            object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.importId) ? has(oldSelf.spec.importId) && self.spec.importId == oldSelf.spec.importId : !(has(oldSelf.spec.importId))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !has(self.spec.importId) || self.spec.importId == oldSelf.status.serverId"
        - fieldPath: .spec.projectId
          message: projectId cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.projectId) ? has(oldSelf.spec.projectId) && self.spec.projectId == oldSelf.spec.projectId : !(has(oldSelf.spec.projectId))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('projectId' in oldSelf.status.built ? self.spec.projectId in oldSelf.status.built['projectId'] || self.spec.projectId != '' && '*' in oldSelf.status.built['projectId'] : self.spec.projectId == '')"
        - fieldPath: .spec.region
          message: region cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.region) ? has(oldSelf.spec.region) && self.spec.region == oldSelf.spec.region : !(has(oldSelf.spec.region))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('region' in oldSelf.status.built ? self.spec.region in oldSelf.status.built['region'] || self.spec.region != '' && '*' in oldSelf.status.built['region'] : self.spec.region == '')"
        - fieldPath: .spec.availabilityZone
          message: >-
            availabilityZone cannot be changed once the server exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.availabilityZone) ? has(oldSelf.spec.availabilityZone) && self.spec.availabilityZone == oldSelf.spec.availabilityZone : !(has(oldSelf.spec.availabilityZone))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.availabilityZone)) || ('availabilityZone' in oldSelf.status.built ? (has(self.spec.availabilityZone) ? string(self.spec.availabilityZone) : '') in oldSelf.status.built['availabilityZone'] || (has(self.spec.availabilityZone) ? string(self.spec.availabilityZone) : '') != '' && '*' in oldSelf.status.built['availabilityZone'] : (has(self.spec.availabilityZone) ? string(self.spec.availabilityZone) : '') == '')"
        - fieldPath: .spec.networkId
          message: "networkId cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.networkId) ? has(oldSelf.spec.networkId) && self.spec.networkId == oldSelf.spec.networkId : !(has(oldSelf.spec.networkId))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.networkId)) || ('networkId' in oldSelf.status.built ? (has(self.spec.networkId) ? string(self.spec.networkId) : '') in oldSelf.status.built['networkId'] || (has(self.spec.networkId) ? string(self.spec.networkId) : '') != '' && '*' in oldSelf.status.built['networkId'] : (has(self.spec.networkId) ? string(self.spec.networkId) : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.networkRef
          message: "networkRef cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.networkRef) ? has(oldSelf.spec.networkRef) && self.spec.networkRef == oldSelf.spec.networkRef : !(has(oldSelf.spec.networkRef))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.networkRef)) || ('networkRef' in oldSelf.status.built ? (has(self.spec.networkRef) ? self.spec.networkRef.name : '') in oldSelf.status.built['networkRef'] || (has(self.spec.networkRef) ? self.spec.networkRef.name : '') != '' && '*' in oldSelf.status.built['networkRef'] : (has(self.spec.networkRef) ? self.spec.networkRef.name : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.bootVolumeRef
          message: "bootVolumeRef cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolumeRef) ? has(oldSelf.spec.bootVolumeRef) && self.spec.bootVolumeRef == oldSelf.spec.bootVolumeRef : !(has(oldSelf.spec.bootVolumeRef))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('bootVolumeRef' in oldSelf.status.built ? (has(self.spec.bootVolumeRef) ? self.spec.bootVolumeRef.name : '') in oldSelf.status.built['bootVolumeRef'] || (has(self.spec.bootVolumeRef) ? self.spec.bootVolumeRef.name : '') != '' && '*' in oldSelf.status.built['bootVolumeRef'] : (has(self.spec.bootVolumeRef) ? self.spec.bootVolumeRef.name : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.keypairName
          message: "keypairName cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.keypairName) ? has(oldSelf.spec.keypairName) && self.spec.keypairName == oldSelf.spec.keypairName : !(has(oldSelf.spec.keypairName))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.keypairName)) && has(self.spec.keypairRef) || ('keypairName' in oldSelf.status.built ? (has(self.spec.keypairName) ? string(self.spec.keypairName) : '') in oldSelf.status.built['keypairName'] || (has(self.spec.keypairName) ? string(self.spec.keypairName) : '') != '' && '*' in oldSelf.status.built['keypairName'] : (has(self.spec.keypairName) ? string(self.spec.keypairName) : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.keypairRef
          message: "keypairRef cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.keypairRef) ? has(oldSelf.spec.keypairRef) && self.spec.keypairRef == oldSelf.spec.keypairRef : !(has(oldSelf.spec.keypairRef))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.keypairRef)) && has(self.spec.keypairName) || ('keypairRef' in oldSelf.status.built ? (has(self.spec.keypairRef) ? self.spec.keypairRef.name : '') in oldSelf.status.built['keypairRef'] || (has(self.spec.keypairRef) ? self.spec.keypairRef.name : '') != '' && '*' in oldSelf.status.built['keypairRef'] : (has(self.spec.keypairRef) ? self.spec.keypairRef.name : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.userData
          message: "userData cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.userData) ? has(oldSelf.spec.userData) && self.spec.userData == oldSelf.spec.userData : !(has(oldSelf.spec.userData))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('userData' in oldSelf.status.built ? (has(self.spec.userData) ? (self.spec.userData == '' ? '' : string(size(self.spec.userData))) : '') in oldSelf.status.built['userData'] || (has(self.spec.userData) ? (self.spec.userData == '' ? '' : string(size(self.spec.userData))) : '') != '' && '*' in oldSelf.status.built['userData'] : (has(self.spec.userData) ? (self.spec.userData == '' ? '' : string(size(self.spec.userData))) : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.userDataFrom
          message: "userDataFrom cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.userDataFrom) ? has(oldSelf.spec.userDataFrom) && self.spec.userDataFrom == oldSelf.spec.userDataFrom : !(has(oldSelf.spec.userDataFrom))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('userDataFrom' in oldSelf.status.built ? (has(self.spec.userDataFrom) ? (has(self.spec.userDataFrom.secretKeyRef) ? 'secretKeyRef/' + self.spec.userDataFrom.secretKeyRef.name + '/' + self.spec.userDataFrom.secretKeyRef.key : 'configMapKeyRef/' + self.spec.userDataFrom.configMapKeyRef.name + '/' + self.spec.userDataFrom.configMapKeyRef.key) : '') in oldSelf.status.built['userDataFrom'] || (has(self.spec.userDataFrom) ? (has(self.spec.userDataFrom.secretKeyRef) ? 'secretKeyRef/' + self.spec.userDataFrom.secretKeyRef.name + '/' + self.spec.userDataFrom.secretKeyRef.key : 'configMapKeyRef/' + self.spec.userDataFrom.configMapKeyRef.name + '/' + self.spec.userDataFrom.configMapKeyRef.key) : '') != '' && '*' in oldSelf.status.built['userDataFrom'] : (has(self.spec.userDataFrom) ? (has(self.spec.userDataFrom.secretKeyRef) ? 'secretKeyRef/' + self.spec.userDataFrom.secretKeyRef.name + '/' + self.spec.userDataFrom.secretKeyRef.key : 'configMapKeyRef/' + self.spec.userDataFrom.configMapKeyRef.name + '/' + self.spec.userDataFrom.configMapKeyRef.key) : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.configDrive
          message: "configDrive cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.configDrive) ? has(oldSelf.spec.configDrive) && self.spec.configDrive == oldSelf.spec.configDrive : !(has(oldSelf.spec.configDrive))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('configDrive' in oldSelf.status.built ? (has(self.spec.configDrive) ? (self.spec.configDrive ? 'true' : 'false') : 'false') in oldSelf.status.built['configDrive'] || (has(self.spec.configDrive) ? (self.spec.configDrive ? 'true' : 'false') : 'false') != '' && '*' in oldSelf.status.built['configDrive'] : (has(self.spec.configDrive) ? (self.spec.configDrive ? 'true' : 'false') : 'false') == 'false') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.affinityGroupId
          message: "affinityGroupId cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.affinityGroupId) ? has(oldSelf.spec.affinityGroupId) && self.spec.affinityGroupId == oldSelf.spec.affinityGroupId : !(has(oldSelf.spec.affinityGroupId))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('affinityGroupId' in oldSelf.status.built ? (has(self.spec.affinityGroupId) ? string(self.spec.affinityGroupId) : '') in oldSelf.status.built['affinityGroupId'] || (has(self.spec.affinityGroupId) ? string(self.spec.affinityGroupId) : '') != '' && '*' in oldSelf.status.built['affinityGroupId'] : (has(self.spec.affinityGroupId) ? string(self.spec.affinityGroupId) : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.agent
          message: "agent cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.agent) ? has(oldSelf.spec.agent) && self.spec.agent == oldSelf.spec.agent : !(has(oldSelf.spec.agent))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.agent)) || ('agent' in oldSelf.status.built ? (has(self.spec.agent) ? (self.spec.agent ? 'true' : 'false') : '') in oldSelf.status.built['agent'] || (has(self.spec.agent) ? (self.spec.agent ? 'true' : 'false') : '') != '' && '*' in oldSelf.status.built['agent'] : (has(self.spec.agent) ? (self.spec.agent ? 'true' : 'false') : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.imageId
          message: "imageId cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.imageId) ? has(oldSelf.spec.imageId) && self.spec.imageId == oldSelf.spec.imageId : !(has(oldSelf.spec.imageId))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.imageId)) || has(self.spec.bootVolumeRef) || ('imageId' in oldSelf.status.built ? (has(self.spec.imageId) ? string(self.spec.imageId) : '') in oldSelf.status.built['imageId'] || (has(self.spec.imageId) ? string(self.spec.imageId) : '') != '' && '*' in oldSelf.status.built['imageId'] : (has(self.spec.imageId) ? string(self.spec.imageId) : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.imageRef
          message: "imageRef cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.imageRef) ? has(oldSelf.spec.imageRef) && self.spec.imageRef == oldSelf.spec.imageRef : !(has(oldSelf.spec.imageRef))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.imageRef)) || has(self.spec.bootVolumeRef) || ('imageRef' in oldSelf.status.built ? (has(self.spec.imageRef) ? self.spec.imageRef.name : '') in oldSelf.status.built['imageRef'] || (has(self.spec.imageRef) ? self.spec.imageRef.name : '') != '' && '*' in oldSelf.status.built['imageRef'] : (has(self.spec.imageRef) ? self.spec.imageRef.name : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.bootVolume.size
          message: "bootVolume.size cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.size) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.size) && self.spec.bootVolume.size == oldSelf.spec.bootVolume.size : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.size))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.bootVolume) && has(self.spec.bootVolume.size)) || has(self.spec.bootVolumeRef) || ('bootVolume.size' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.size) ? string(self.spec.bootVolume.size) : '') in oldSelf.status.built['bootVolume.size'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.size) ? string(self.spec.bootVolume.size) : '') != '' && '*' in oldSelf.status.built['bootVolume.size'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.size) ? string(self.spec.bootVolume.size) : '') == '') || self.spec.updatePolicy == 'Replace'"
        - fieldPath: .spec.bootVolume.performanceClass
          message: "bootVolume.performanceClass cannot be changed once the server exists; set updatePolicy: Replace, which needs bootVolumeRef, or make a new object"
          reason: FieldValueForbidden
          rule: "(has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.performanceClass) && self.spec.bootVolume.performanceClass == oldSelf.spec.bootVolume.performanceClass : !(has(oldSelf.spec.bootVolume) && has(oldSelf.spec.bootVolume.performanceClass))) || !(has(oldSelf.status) && has(oldSelf.status.serverId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass)) || has(self.spec.bootVolumeRef) || ('bootVolume.performanceClass' in oldSelf.status.built ? (has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? string(self.spec.bootVolume.performanceClass) : '') in oldSelf.status.built['bootVolume.performanceClass'] || (has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? string(self.spec.bootVolume.performanceClass) : '') != '' && '*' in oldSelf.status.built['bootVolume.performanceClass'] : (has(self.spec.bootVolume) && has(self.spec.bootVolume.performanceClass) ? string(self.spec.bootVolume.performanceClass) : '') == '') || self.spec.updatePolicy == 'Replace'"
    served: true
    storage: true
    subresources:
      status: {}
