# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: networkinterfaces.compute.sostackit.dev
spec:
  group: compute.sostackit.dev
  names:
    categories:
    - stackit
    kind: NetworkInterface
    plural: networkinterfaces
    singular: networkinterface
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.ipv4
      name: Address
      type: string
    - jsonPath: .status.serverId
      name: Server
      priority: 1
      type: string
    - jsonPath: .status.nicId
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
        description: A network interface on STACKIT. It keeps its address while servers come and go.
        properties:
          spec:
            description: The desired state.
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
              importFromServer:
                description: UUID of a server whose first interface to take over, in place of `importId`.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
              importFromServerRef:
                description: >-
                  Server object that has this as its first interface. If its server exists
                  already, and has a first interface that fits this spec, that one is taken over and no
                  other is made.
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
              ipv4Address:
                description: "The IPv4 address. Default: one that STACKIT assigns once, and that is then kept. Create-only."
                maxLength: 49
                type: string
                x-kubernetes-validations:
                - message: must be an IPv4 address without a prefix length, such as 10.0.0.10
                  rule: isIP(self) && !self.contains(':')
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
              nicSecurity:
                description: >-
                  False turns off security groups and the check of source addresses, as a router
                  needs. STACKIT's default is true.
                type: boolean
              paused:
                default: false
                description: Stops all writes to the cloud, deletion included.
                type: boolean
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
                description: SecurityGroup objects to attach.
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
                  UUIDs or names of security groups. With no group at all, it gets the project's
                  default.
                items:
                  maxLength: 127
                  pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$
                  type: string
                maxItems: 64
                type: array
            required:
            - projectId
            type: object
            x-kubernetes-validations:
            - message: set only one of existingId and importId
              rule: "(has(self.existingId) ? 1 : 0) + (has(self.importId) ? 1 : 0) <= 1"
            - message: >-
                networkId or networkRef or importFromServer is required, unless existingId or
                importId is set
              rule: >-
                has(self.networkId) || has(self.networkRef) || has(self.importFromServer) ||
                has(self.existingId) && self.existingId != '' || has(self.importId)
            - message: set only one of networkId and networkRef
              rule: "(has(self.networkId) ? 1 : 0) + (has(self.networkRef) ? 1 : 0) <= 1"
            - message: "nicSecurity: false lets all traffic pass, so it excludes allowedAddresses; remove one side"
              rule: "!has(self.nicSecurity) || self.nicSecurity || !has(self.allowedAddresses) || size(self.allowedAddresses) == 0"
            - message: "nicSecurity: false lets all traffic pass, so it excludes securityGroups; remove one side"
              rule: "!has(self.nicSecurity) || self.nicSecurity || !has(self.securityGroups) || size(self.securityGroups) == 0"
            - message: "nicSecurity: false lets all traffic pass, so it excludes securityGroupRefs; remove one side"
              rule: "!has(self.nicSecurity) || self.nicSecurity || !has(self.securityGroupRefs) || size(self.securityGroupRefs) == 0"
          status:
            default:
              observedGeneration: -1
            description: The interface as last observed.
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
                description: >-
                  What the interface has that the spec doesn't give it. If it vanishes, the next
                  one gets the same.
                properties:
                  allowedAddresses:
                    description: Allowed addresses and prefixes.
                    items:
                      type: string
                    type: array
                  nicSecurity:
                    description: False if its security is turned off.
                    type: boolean
                  securityGroups:
                    description: UUIDs of security groups.
                    items:
                      type: string
                    type: array
                type: object
              ipv4:
                description: Its IPv4 address. If the interface vanishes, the next one gets the same.
                type: string
              ipv6:
                description: Its IPv6 address.
                type: string
              lacksDependency:
                description: >-
                  There is no resource, and none is made until something that it needs is there.
                  Meanwhile the object holds back the deletion of nothing that it refers to.
                type: boolean
              lastRetry:
                description: >-
                  The last value of the `compute.sostackit.dev/retry` annotation that was acted
                  on.
                type: string
              mac:
                description: Its MAC address.
                type: string
              managedLabels:
                description: >-
                  Keys of the labels that were set from the spec, and are removed when they leave
                  it.
                items:
                  type: string
                type: array
              networkId:
                description: UUID of its network.
                type: string
              nicId:
                description: UUID of the interface.
                type: string
              observedGeneration:
                default: -1
                description: >-
                  The generation that this status describes; -1 until the operator has seen the
                  object.
                format: int64
                type: integer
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
                description: UUID of the server that it is attached to.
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
            importId cannot name another interface than the one in the status; make a new
            object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.importId) ? has(oldSelf.spec.importId) && self.spec.importId == oldSelf.spec.importId : !(has(oldSelf.spec.importId))) || !(has(oldSelf.status) && has(oldSelf.status.nicId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !has(self.spec.importId) || self.spec.importId == oldSelf.status.nicId"
        - fieldPath: .spec.projectId
          message: projectId cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.projectId) ? has(oldSelf.spec.projectId) && self.spec.projectId == oldSelf.spec.projectId : !(has(oldSelf.spec.projectId))) || !(has(oldSelf.status) && has(oldSelf.status.nicId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('projectId' in oldSelf.status.built ? self.spec.projectId in oldSelf.status.built['projectId'] || self.spec.projectId != '' && '*' in oldSelf.status.built['projectId'] : self.spec.projectId == '')"
        - fieldPath: .spec.region
          message: region cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.region) ? has(oldSelf.spec.region) && self.spec.region == oldSelf.spec.region : !(has(oldSelf.spec.region))) || !(has(oldSelf.status) && has(oldSelf.status.nicId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('region' in oldSelf.status.built ? self.spec.region in oldSelf.status.built['region'] || self.spec.region != '' && '*' in oldSelf.status.built['region'] : self.spec.region == '')"
        - fieldPath: .spec.networkId
          message: networkId cannot be changed once the interface exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.networkId) ? has(oldSelf.spec.networkId) && self.spec.networkId == oldSelf.spec.networkId : !(has(oldSelf.spec.networkId))) || !(has(oldSelf.status) && has(oldSelf.status.nicId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.networkId)) || ('networkId' in oldSelf.status.built ? (has(self.spec.networkId) ? string(self.spec.networkId) : '') in oldSelf.status.built['networkId'] || (has(self.spec.networkId) ? string(self.spec.networkId) : '') != '' && '*' in oldSelf.status.built['networkId'] : (has(self.spec.networkId) ? string(self.spec.networkId) : '') == '')"
        - fieldPath: .spec.networkRef
          message: >-
            networkRef cannot be changed once the interface exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.networkRef) ? has(oldSelf.spec.networkRef) && self.spec.networkRef == oldSelf.spec.networkRef : !(has(oldSelf.spec.networkRef))) || !(has(oldSelf.status) && has(oldSelf.status.nicId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.networkRef)) || ('networkRef' in oldSelf.status.built ? (has(self.spec.networkRef) ? self.spec.networkRef.name : '') in oldSelf.status.built['networkRef'] || (has(self.spec.networkRef) ? self.spec.networkRef.name : '') != '' && '*' in oldSelf.status.built['networkRef'] : (has(self.spec.networkRef) ? self.spec.networkRef.name : '') == '')"
        - fieldPath: .spec.ipv4Address
          message: >-
            ipv4Address cannot be changed once the interface exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.ipv4Address) ? has(oldSelf.spec.ipv4Address) && self.spec.ipv4Address == oldSelf.spec.ipv4Address : !(has(oldSelf.spec.ipv4Address))) || !(has(oldSelf.status) && has(oldSelf.status.nicId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.ipv4Address)) || ('ipv4Address' in oldSelf.status.built ? (has(self.spec.ipv4Address) ? string(self.spec.ipv4Address) : '') in oldSelf.status.built['ipv4Address'] || (has(self.spec.ipv4Address) ? string(self.spec.ipv4Address) : '') != '' && '*' in oldSelf.status.built['ipv4Address'] : (has(self.spec.ipv4Address) ? string(self.spec.ipv4Address) : '') == '')"
    served: true
    storage: true
    subresources:
      status: {}
