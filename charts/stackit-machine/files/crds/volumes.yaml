# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumes.compute.sostackit.dev
spec:
  group: compute.sostackit.dev
  names:
    categories:
    - stackit
    kind: Volume
    plural: volumes
    singular: volume
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.size
      name: GB
      type: integer
    - jsonPath: .spec.availabilityZone
      name: Zone
      type: string
    - jsonPath: .spec.deletionPolicy
      name: Policy
      type: string
    - jsonPath: .status.serverId
      name: Server
      priority: 1
      type: string
    - jsonPath: .status.volumeId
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
        description: A block storage disk on STACKIT.
        properties:
          spec:
            description: The desired state.
            properties:
              availabilityZone:
                description: Zone, such as `eu01-1`. Required for a new volume. Create-only.
                maxLength: 32
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              bootable:
                description: Whether a server can boot from the volume.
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
              description:
                description: Description in STACKIT.
                maxLength: 255
                type: string
              encryption:
                description: >-
                  The key to encrypt the volume with. A copy of a volume or snapshot has its
                  source's instead. Create-only.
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
              existingId:
                description: >-
                  ID of a resource to observe only. It is never written to or deleted. Cannot be
                  changed.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^$
                type: string
              imageRef:
                description: Image object to fill the volume from. Excludes `source`. Create-only.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              importFromServer:
                description: UUID of a server whose boot volume to take over, in place of `importId`.
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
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
                pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$|^$
                type: string
              paused:
                default: false
                description: Stops all writes to the cloud, deletion included.
                type: boolean
              performanceClass:
                description: Performance class, such as `storage_premium_perf4`. Create-only.
                maxLength: 127
                pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$|^$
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
              size:
                description: "Size in GB. It can only grow. Required for an empty volume or one made from an image, except that with `bootable: true` the latter gets 32, or what the image needs if that is more."
                format: int64
                maximum: 16000.0
                minimum: 1.0
                type: integer
              source:
                description: What to fill the volume from. Excludes `imageRef`. Create-only.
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
            - projectId
            type: object
            x-kubernetes-validations:
            - message: set only one of existingId and importId
              rule: "(has(self.existingId) ? 1 : 0) + (has(self.importId) ? 1 : 0) <= 1"
            - message: availabilityZone is required, unless existingId or importId is set
              rule: >-
                has(self.availabilityZone) || has(self.existingId) && self.existingId != '' ||
                has(self.importId)
            - message: availabilityZone must be in the region
              rule: "!has(self.availabilityZone) || self.availabilityZone == '' || self.availabilityZone.startsWith(self.region + '-') || has(self.existingId) && self.existingId != '' || has(self.importId)"
            - message: >-
                a copy of a volume or snapshot has the encryption of its source; remove
                encryption, or restore a backup
              rule: "!has(self.encryption) || !has(self.source) || self.source.type in ['image', 'backup']"
            - message: >-
                existingId excludes encryption, since the volume is only observed;
                status.encrypted tells
              rule: "!has(self.encryption) || !has(self.existingId) || self.existingId == ''"
            - message: set only one of source and imageRef
              rule: "(has(self.source) ? 1 : 0) + (has(self.imageRef) ? 1 : 0) <= 1"
            - message: >-
                size is required for an empty volume, and for one made from an image unless it
                is bootable
              rule: >-
                has(self.size) || has(self.importFromServer) || has(self.source) &&
                self.source.type != 'image' || has(self.existingId) && self.existingId != '' ||
                has(self.importId) || has(self.bootable) && self.bootable && (has(self.source) ||
                has(self.imageRef))
          status:
            default:
              observedGeneration: -1
            description: The volume as last observed.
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
              encrypted:
                description: Whether STACKIT reports it as encrypted.
                type: boolean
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
              outlivesServer:
                description: >-
                  It was taken over with a server that would have left it behind. A machine then
                  retains it by default.
                type: boolean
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
                description: UUID of the server that the volume is attached to.
                type: string
              size:
                description: Size in GB.
                format: int64
                type: integer
              state:
                description: The resource's state, in STACKIT's words.
                type: string
              successor:
                description: >-
                  UID of `kube-system` in the cluster that has taken the resource over from
                  `holder`.
                type: string
              volumeId:
                description: UUID of the volume.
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
            importId cannot name another volume than the one in the status; make a new
            object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.importId) ? has(oldSelf.spec.importId) && self.spec.importId == oldSelf.spec.importId : !(has(oldSelf.spec.importId))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !has(self.spec.importId) || self.spec.importId == oldSelf.status.volumeId"
        - fieldPath: .spec.projectId
          message: projectId cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.projectId) ? has(oldSelf.spec.projectId) && self.spec.projectId == oldSelf.spec.projectId : !(has(oldSelf.spec.projectId))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('projectId' in oldSelf.status.built ? self.spec.projectId in oldSelf.status.built['projectId'] || self.spec.projectId != '' && '*' in oldSelf.status.built['projectId'] : self.spec.projectId == '')"
        - fieldPath: .spec.region
          message: region cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.region) ? has(oldSelf.spec.region) && self.spec.region == oldSelf.spec.region : !(has(oldSelf.spec.region))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || has(oldSelf.status) && has(oldSelf.status.built) && ('region' in oldSelf.status.built ? self.spec.region in oldSelf.status.built['region'] || self.spec.region != '' && '*' in oldSelf.status.built['region'] : self.spec.region == '')"
        - fieldPath: .spec.availabilityZone
          message: >-
            availabilityZone cannot be changed once the volume exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.availabilityZone) ? has(oldSelf.spec.availabilityZone) && self.spec.availabilityZone == oldSelf.spec.availabilityZone : !(has(oldSelf.spec.availabilityZone))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.availabilityZone)) || ('availabilityZone' in oldSelf.status.built ? (has(self.spec.availabilityZone) ? string(self.spec.availabilityZone) : '') in oldSelf.status.built['availabilityZone'] || (has(self.spec.availabilityZone) ? string(self.spec.availabilityZone) : '') != '' && '*' in oldSelf.status.built['availabilityZone'] : (has(self.spec.availabilityZone) ? string(self.spec.availabilityZone) : '') == '')"
        - fieldPath: .spec.performanceClass
          message: >-
            performanceClass cannot be changed once the volume exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.performanceClass) ? has(oldSelf.spec.performanceClass) && self.spec.performanceClass == oldSelf.spec.performanceClass : !(has(oldSelf.spec.performanceClass))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.performanceClass)) || ('performanceClass' in oldSelf.status.built ? (has(self.spec.performanceClass) ? string(self.spec.performanceClass) : '') in oldSelf.status.built['performanceClass'] || (has(self.spec.performanceClass) ? string(self.spec.performanceClass) : '') != '' && '*' in oldSelf.status.built['performanceClass'] : (has(self.spec.performanceClass) ? string(self.spec.performanceClass) : '') == '')"
        - fieldPath: .spec.source.id
          message: source.id cannot be changed once the volume exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.source) && has(self.spec.source.id) ? has(oldSelf.spec.source) && has(oldSelf.spec.source.id) && self.spec.source.id == oldSelf.spec.source.id : !(has(oldSelf.spec.source) && has(oldSelf.spec.source.id))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.source) && has(self.spec.source.id)) || ('source.id' in oldSelf.status.built ? (has(self.spec.source) && has(self.spec.source.id) ? string(self.spec.source.id) : '') in oldSelf.status.built['source.id'] || (has(self.spec.source) && has(self.spec.source.id) ? string(self.spec.source.id) : '') != '' && '*' in oldSelf.status.built['source.id'] : (has(self.spec.source) && has(self.spec.source.id) ? string(self.spec.source.id) : '') == '')"
        - fieldPath: .spec.source.type
          message: source.type cannot be changed once the volume exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.source) && has(self.spec.source.type) ? has(oldSelf.spec.source) && has(oldSelf.spec.source.type) && self.spec.source.type == oldSelf.spec.source.type : !(has(oldSelf.spec.source) && has(oldSelf.spec.source.type))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.source) && has(self.spec.source.type)) || ('source.type' in oldSelf.status.built ? (has(self.spec.source) && has(self.spec.source.type) ? string(self.spec.source.type) : '') in oldSelf.status.built['source.type'] || (has(self.spec.source) && has(self.spec.source.type) ? string(self.spec.source.type) : '') != '' && '*' in oldSelf.status.built['source.type'] : (has(self.spec.source) && has(self.spec.source.type) ? string(self.spec.source.type) : '') == '')"
        - fieldPath: .spec.imageRef
          message: imageRef cannot be changed once the volume exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.imageRef) ? has(oldSelf.spec.imageRef) && self.spec.imageRef == oldSelf.spec.imageRef : !(has(oldSelf.spec.imageRef))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.imageRef)) || ('imageRef' in oldSelf.status.built ? (has(self.spec.imageRef) ? self.spec.imageRef.name : '') in oldSelf.status.built['imageRef'] || (has(self.spec.imageRef) ? self.spec.imageRef.name : '') != '' && '*' in oldSelf.status.built['imageRef'] : (has(self.spec.imageRef) ? self.spec.imageRef.name : '') == '')"
        - fieldPath: .spec.encryption.keyringId
          message: >-
            encryption.keyringId cannot be changed once the volume exists; make a new
            object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.encryption) && has(self.spec.encryption.keyringId) ? has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.keyringId) && self.spec.encryption.keyringId == oldSelf.spec.encryption.keyringId : !(has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.keyringId))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('encryption.keyringId' in oldSelf.status.built ? (has(self.spec.encryption) && has(self.spec.encryption.keyringId) ? string(self.spec.encryption.keyringId) : '') in oldSelf.status.built['encryption.keyringId'] || (has(self.spec.encryption) && has(self.spec.encryption.keyringId) ? string(self.spec.encryption.keyringId) : '') != '' && '*' in oldSelf.status.built['encryption.keyringId'] : (has(self.spec.encryption) && has(self.spec.encryption.keyringId) ? string(self.spec.encryption.keyringId) : '') == '')"
        - fieldPath: .spec.encryption.keyId
          message: >-
            encryption.keyId cannot be changed once the volume exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.encryption) && has(self.spec.encryption.keyId) ? has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.keyId) && self.spec.encryption.keyId == oldSelf.spec.encryption.keyId : !(has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.keyId))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('encryption.keyId' in oldSelf.status.built ? (has(self.spec.encryption) && has(self.spec.encryption.keyId) ? string(self.spec.encryption.keyId) : '') in oldSelf.status.built['encryption.keyId'] || (has(self.spec.encryption) && has(self.spec.encryption.keyId) ? string(self.spec.encryption.keyId) : '') != '' && '*' in oldSelf.status.built['encryption.keyId'] : (has(self.spec.encryption) && has(self.spec.encryption.keyId) ? string(self.spec.encryption.keyId) : '') == '')"
        - fieldPath: .spec.encryption.keyVersion
          message: >-
            encryption.keyVersion cannot be changed once the volume exists; make a new
            object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.encryption) && has(self.spec.encryption.keyVersion) ? has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.keyVersion) && self.spec.encryption.keyVersion == oldSelf.spec.encryption.keyVersion : !(has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.keyVersion))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('encryption.keyVersion' in oldSelf.status.built ? (has(self.spec.encryption) && has(self.spec.encryption.keyVersion) ? string(self.spec.encryption.keyVersion) : '') in oldSelf.status.built['encryption.keyVersion'] || (has(self.spec.encryption) && has(self.spec.encryption.keyVersion) ? string(self.spec.encryption.keyVersion) : '') != '' && '*' in oldSelf.status.built['encryption.keyVersion'] : (has(self.spec.encryption) && has(self.spec.encryption.keyVersion) ? string(self.spec.encryption.keyVersion) : '') == '')"
        - fieldPath: .spec.encryption.serviceAccount
          message: >-
            encryption.serviceAccount cannot be changed once the volume exists; make a new
            object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.encryption) && has(self.spec.encryption.serviceAccount) ? has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.serviceAccount) && self.spec.encryption.serviceAccount == oldSelf.spec.encryption.serviceAccount : !(has(oldSelf.spec.encryption) && has(oldSelf.spec.encryption.serviceAccount))) || !(has(oldSelf.status) && has(oldSelf.status.volumeId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('encryption.serviceAccount' in oldSelf.status.built ? (has(self.spec.encryption) && has(self.spec.encryption.serviceAccount) ? string(self.spec.encryption.serviceAccount) : '') in oldSelf.status.built['encryption.serviceAccount'] || (has(self.spec.encryption) && has(self.spec.encryption.serviceAccount) ? string(self.spec.encryption.serviceAccount) : '') != '' && '*' in oldSelf.status.built['encryption.serviceAccount'] : (has(self.spec.encryption) && has(self.spec.encryption.serviceAccount) ? string(self.spec.encryption.serviceAccount) : '') == '')"
        - fieldPath: .spec.size
          message: size cannot shrink; copy the data to a smaller volume instead
          reason: FieldValueForbidden
          rule: "!has(self.spec.size) || has(oldSelf.spec.size) && self.spec.size >= oldSelf.spec.size || !(has(oldSelf.status) && has(oldSelf.status.size)) || self.spec.size >= oldSelf.status.size"
    served: true
    storage: true
    subresources:
      status: {}
