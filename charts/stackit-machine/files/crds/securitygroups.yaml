# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: securitygroups.compute.sostackit.dev
spec:
  group: compute.sostackit.dev
  names:
    categories:
    - stackit
    kind: SecurityGroup
    plural: securitygroups
    singular: securitygroup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.securityGroupId
      name: ID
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
        description: A security group on STACKIT.
        properties:
          spec:
            description: The desired state.
            properties:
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
              description:
                description: Description in STACKIT.
                maxLength: 255
                type: string
              existingId:
                description: >-
                  ID of a resource to observe only. It is never written to or deleted. Cannot be
                  changed.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^$
                type: string
              importId:
                description: ID of a resource made elsewhere, to take over and manage.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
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
              name:
                description: "Name in STACKIT. Default: the object's name."
                maxLength: 127
                pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$
                type: string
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
              restrictEgress:
                description: "Lets nothing out even if there is no `Egress` rule. Default: without such a rule, all outgoing traffic is allowed."
                type: boolean
              rules:
                description: The traffic to allow. Removing a rule closes its ports.
                items:
                  description: >-
                    Traffic to allow. Needs exactly one of `cidr`, `groupRef` and
                    `remoteSecurityGroupId`.
                  properties:
                    cidr:
                      description: The addresses at the other end, in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: >-
                          must be in CIDR notation, such as 203.0.113.0/24, or 203.0.113.7/32 for one
                          address
                        rule: isCIDR(self)
                    description:
                      description: Description in STACKIT.
                      maxLength: 255
                      type: string
                    direction:
                      default: Ingress
                      description: Whether the rule is for incoming or outgoing traffic.
                      enum:
                      - Ingress
                      - Egress
                      type: string
                    endPort:
                      description: The last port of a range.
                      format: int64
                      maximum: 65535.0
                      minimum: 1.0
                      type: integer
                    groupRef:
                      description: >-
                        A SecurityGroup, which may be this one, whose members are the other end, over
                        IPv4. The rule waits while that group is missing.
                      properties:
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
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
                    remoteSecurityGroupId:
                      description: UUID of a group whose members are the other end.
                      maxLength: 36
                      pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of cidr, groupRef and remoteSecurityGroupId
                    rule: "(has(self.cidr) ? 1 : 0) + (has(self.groupRef) ? 1 : 0) + (has(self.remoteSecurityGroupId) ? 1 : 0) == 1"
                  - message: >-
                      groupRef stands for IPv4 addresses; for a protocol of IPv6, give a prefix in
                      cidr
                    rule: "!has(self.groupRef) || !has(self.protocol) || !(self.protocol.startsWith('ipv6-') || self.protocol == '58')"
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
              stateful:
                description: >-
                  Whether replies to allowed traffic are allowed too. STACKIT's default is true.
                  Create-only.
                type: boolean
            required:
            - projectId
            type: object
            x-kubernetes-validations:
            - message: set only one of existingId and importId
              rule: "(has(self.existingId) ? 1 : 0) + (has(self.importId) ? 1 : 0) <= 1"
          status:
            default:
              observedGeneration: -1
            description: The security group as last observed.
            properties:
              account:
                description: >-
                  The service account that made or found the resource. Only its 404 means that it
                  is gone.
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
              managedLabels:
                description: >-
                  Keys of the labels that were set from the spec, and are removed when they leave
                  it.
                items:
                  type: string
                type: array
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
              securityGroupId:
                description: UUID of the security group.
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
            importId cannot name another security group than the one in the status; make a
            new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.importId) ? has(oldSelf.spec.importId) && self.spec.importId == oldSelf.spec.importId : !(has(oldSelf.spec.importId))) || !(has(oldSelf.status) && has(oldSelf.status.securityGroupId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !has(self.spec.importId) || self.spec.importId == oldSelf.status.securityGroupId"
        - fieldPath: .spec.projectId
          message: projectId cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.projectId) ? has(oldSelf.spec.projectId) && self.spec.projectId == oldSelf.spec.projectId : !(has(oldSelf.spec.projectId))) || !(has(oldSelf.status) && has(oldSelf.status.securityGroupId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('projectId' in oldSelf.status.built ? self.spec.projectId in oldSelf.status.built['projectId'] || self.spec.projectId != '' && '*' in oldSelf.status.built['projectId'] : self.spec.projectId == '')"
        - fieldPath: .spec.region
          message: region cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.region) ? has(oldSelf.spec.region) && self.spec.region == oldSelf.spec.region : !(has(oldSelf.spec.region))) || !(has(oldSelf.status) && has(oldSelf.status.securityGroupId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('region' in oldSelf.status.built ? self.spec.region in oldSelf.status.built['region'] || self.spec.region != '' && '*' in oldSelf.status.built['region'] : self.spec.region == '')"
        - fieldPath: .spec.stateful
          message: >-
            stateful cannot be changed once the security group exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.stateful) ? has(oldSelf.spec.stateful) && self.spec.stateful == oldSelf.spec.stateful : !(has(oldSelf.spec.stateful))) || !(has(oldSelf.status) && has(oldSelf.status.securityGroupId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('stateful' in oldSelf.status.built ? (has(self.spec.stateful) ? (self.spec.stateful ? 'true' : 'false') : 'true') in oldSelf.status.built['stateful'] || (has(self.spec.stateful) ? (self.spec.stateful ? 'true' : 'false') : 'true') != '' && '*' in oldSelf.status.built['stateful'] : (has(self.spec.stateful) ? (self.spec.stateful ? 'true' : 'false') : 'true') == 'true')"
    served: true
    storage: true
    subresources:
      status: {}
