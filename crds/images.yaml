# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: images.compute.sostackit.dev
spec:
  group: compute.sostackit.dev
  names:
    categories:
    - stackit
    kind: Image
    plural: images
    singular: image
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.imageId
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
        description: "A disk image on STACKIT: found by `lookup`, imported from `source`, or else registered for an upload by hand."
        properties:
          spec:
            description: The desired state.
            properties:
              checksum:
                description: Checksum that the data must have. Create-only.
                properties:
                  algorithm:
                    description: The hash function.
                    enum:
                    - md5
                    - sha512
                    type: string
                  digest:
                    description: The hash in lower-case hex.
                    maxLength: 128
                    pattern: ^[0-9a-f]+$
                    type: string
                required:
                - algorithm
                - digest
                type: object
                x-kubernetes-validations:
                - message: digest must have 32 hex digits for md5, and 128 for sha512
                  rule: "size(self.digest) == (self.algorithm == 'md5' ? 32 : 128)"
              config:
                description: The virtual hardware and operating system.
                properties:
                  architecture:
                    description: "CPU architecture: `x86` or `arm64`."
                    type: string
                  bootMenu:
                    description: Whether the BIOS shows a boot menu.
                    type: boolean
                  cdromBus:
                    description: Bus of the CD-ROM drive, such as `scsi`.
                    type: string
                  diskBus:
                    description: Bus of the disks, such as `virtio`.
                    type: string
                  nicModel:
                    description: Model of the network card, such as `virtio`.
                    type: string
                  operatingSystem:
                    description: "`linux` or `windows`."
                    type: string
                  operatingSystemDistro:
                    description: Distribution, such as `ubuntu`.
                    type: string
                  operatingSystemVersion:
                    description: Version of the distribution, such as `24.04`.
                    type: string
                  rescueBus:
                    description: Bus to use when this is a rescue image. Goes with `rescueDevice`.
                    type: string
                  rescueDevice:
                    description: "Device to use when this is a rescue image: `cdrom` or `disk`."
                    type: string
                  secureBoot:
                    description: Whether Secure Boot is on.
                    type: boolean
                  uefi:
                    description: Whether the image boots by UEFI. STACKIT's default is true.
                    type: boolean
                  videoModel:
                    description: Model of the graphics card, such as `virtio`.
                    type: string
                  virtioScsi:
                    description: Whether disks use VirtIO SCSI instead of VirtIO Block.
                    type: boolean
                type: object
                x-kubernetes-map-type: atomic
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
              diskFormat:
                description: Format of the data. Required for a new image. Create-only.
                enum:
                - raw
                - qcow2
                - iso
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
              lookup:
                description: >-
                  Finds an image that exists. It is resolved once, then pinned, and never written
                  to.
                properties:
                  architecture:
                    description: "CPU architecture: `x86` (the default) or `arm64`."
                    maxLength: 255
                    pattern: \S
                    type: string
                    x-kubernetes-validations:
                    - message: must be x86 or arm64
                      rule: self in ['x86', 'arm64']
                  distro:
                    description: Distribution, such as `ubuntu`.
                    maxLength: 255
                    pattern: \S
                    type: string
                  name:
                    description: The image's exact name, such as `Ubuntu 24.04`.
                    maxLength: 255
                    pattern: \S
                    type: string
                  version:
                    description: Version of the distribution, such as `24.04`.
                    maxLength: 255
                    pattern: \S
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set name or distro
                  rule: has(self.name) || has(self.distro)
              minDiskSize:
                description: Smallest disk that the image boots from, in GB.
                format: int64
                minimum: 0.0
                type: integer
              minRam:
                description: Least memory that the image boots with, in MB.
                format: int64
                minimum: 0.0
                type: integer
              name:
                description: "Name in STACKIT. Default: the object's name."
                maxLength: 127
                pattern: ^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$|^$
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
              protected:
                description: Makes STACKIT refuse to delete the image.
                type: boolean
              region:
                default: eu01
                description: STACKIT region, such as `eu01`. Cannot be changed.
                maxLength: 16
                pattern: ^[a-z]+[0-9]+$
                type: string
              source:
                description: Where the operator fetches the data from. Create-only.
                properties:
                  sha256:
                    description: SHA-256 that the file must have, in hex.
                    maxLength: 64
                    pattern: ^[0-9a-fA-F]{64}$
                    type: string
                  url:
                    description: >-
                      URL of the file. It must be https and public, unless the operator allows its
                      host.
                    maxLength: 8192
                    pattern: ^https?://[^\s/?#]\S*$
                    type: string
                required:
                - url
                type: object
            required:
            - projectId
            type: object
            x-kubernetes-validations:
            - message: set only one of existingId and importId
              rule: "(has(self.existingId) ? 1 : 0) + (has(self.importId) ? 1 : 0) <= 1"
            - message: diskFormat or lookup is required, unless existingId or importId is set
              rule: >-
                has(self.diskFormat) || has(self.lookup) || has(self.existingId) &&
                self.existingId != '' || has(self.importId)
            - message: set only one of lookup, source and importId
              rule: "(has(self.lookup) ? 1 : 0) + (has(self.source) ? 1 : 0) + (has(self.importId) ? 1 : 0) <= 1"
            - message: >-
                lookup excludes diskFormat, minDiskSize, minRam, protected, checksum and
                config; remove one side
              rule: "!has(self.lookup) || !(has(self.diskFormat) || has(self.minDiskSize) || has(self.minRam) || has(self.protected) || has(self.checksum) || has(self.config))"
            - message: existingId excludes lookup and source; remove one side
              rule: "!has(self.existingId) || self.existingId == '' || !(has(self.lookup) || has(self.source))"
          status:
            default:
              observedGeneration: -1
            description: The image as last observed.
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
              imageId:
                description: UUID of the image.
                type: string
              importProgress:
                description: How far STACKIT has come with the import, in percent.
                format: int64
                type: integer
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
              size:
                description: Size in bytes.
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
              upload:
                description: How far the operator has come with copying `source`.
                properties:
                  sentBytes:
                    description: Bytes sent so far.
                    format: int64
                    type: integer
                  totalBytes:
                    description: Size of the file in bytes.
                    format: int64
                    type: integer
                  verified:
                    description: Whether the whole file was sent and had the expected digests.
                    type: boolean
                required:
                - sentBytes
                - totalBytes
                - verified
                type: object
              uploadUrl:
                description: Where to PUT the data. Present only while an upload by hand is awaited.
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
            importId cannot name another image than the one in the status; make a new
            object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.importId) ? has(oldSelf.spec.importId) && self.spec.importId == oldSelf.spec.importId : !(has(oldSelf.spec.importId))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !has(self.spec.importId) || self.spec.importId == oldSelf.status.imageId"
        - fieldPath: .spec.projectId
          message: projectId cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.projectId) ? has(oldSelf.spec.projectId) && self.spec.projectId == oldSelf.spec.projectId : !(has(oldSelf.spec.projectId))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || has(self.spec.lookup) || has(oldSelf.status) && has(oldSelf.status.built) && ('projectId' in oldSelf.status.built ? self.spec.projectId in oldSelf.status.built['projectId'] || self.spec.projectId != '' && '*' in oldSelf.status.built['projectId'] : self.spec.projectId == '')"
        - fieldPath: .spec.region
          message: region cannot be changed; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.region) ? has(oldSelf.spec.region) && self.spec.region == oldSelf.spec.region : !(has(oldSelf.spec.region))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || has(self.spec.lookup) || has(oldSelf.status) && has(oldSelf.status.built) && ('region' in oldSelf.status.built ? self.spec.region in oldSelf.status.built['region'] || self.spec.region != '' && '*' in oldSelf.status.built['region'] : self.spec.region == '')"
        - fieldPath: .spec.lookup.name
          message: lookup.name cannot be changed once the image exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.lookup) && has(self.spec.lookup.name) ? has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.name) && self.spec.lookup.name == oldSelf.spec.lookup.name : !(has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.name))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('lookup.name' in oldSelf.status.built ? (has(self.spec.lookup) && has(self.spec.lookup.name) ? string(self.spec.lookup.name) : '') in oldSelf.status.built['lookup.name'] || (has(self.spec.lookup) && has(self.spec.lookup.name) ? string(self.spec.lookup.name) : '') != '' && '*' in oldSelf.status.built['lookup.name'] : (has(self.spec.lookup) && has(self.spec.lookup.name) ? string(self.spec.lookup.name) : '') == '')"
        - fieldPath: .spec.lookup.distro
          message: lookup.distro cannot be changed once the image exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.lookup) && has(self.spec.lookup.distro) ? has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.distro) && self.spec.lookup.distro == oldSelf.spec.lookup.distro : !(has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.distro))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('lookup.distro' in oldSelf.status.built ? (has(self.spec.lookup) && has(self.spec.lookup.distro) ? string(self.spec.lookup.distro) : '') in oldSelf.status.built['lookup.distro'] || (has(self.spec.lookup) && has(self.spec.lookup.distro) ? string(self.spec.lookup.distro) : '') != '' && '*' in oldSelf.status.built['lookup.distro'] : (has(self.spec.lookup) && has(self.spec.lookup.distro) ? string(self.spec.lookup.distro) : '') == '')"
        - fieldPath: .spec.lookup.version
          message: >-
            lookup.version cannot be changed once the image exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.lookup) && has(self.spec.lookup.version) ? has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.version) && self.spec.lookup.version == oldSelf.spec.lookup.version : !(has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.version))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('lookup.version' in oldSelf.status.built ? (has(self.spec.lookup) && has(self.spec.lookup.version) ? string(self.spec.lookup.version) : '') in oldSelf.status.built['lookup.version'] || (has(self.spec.lookup) && has(self.spec.lookup.version) ? string(self.spec.lookup.version) : '') != '' && '*' in oldSelf.status.built['lookup.version'] : (has(self.spec.lookup) && has(self.spec.lookup.version) ? string(self.spec.lookup.version) : '') == '')"
        - fieldPath: .spec.lookup.architecture
          message: >-
            lookup.architecture cannot be changed once the image exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.lookup) && has(self.spec.lookup.architecture) ? has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.architecture) && self.spec.lookup.architecture == oldSelf.spec.lookup.architecture : !(has(oldSelf.spec.lookup) && has(oldSelf.spec.lookup.architecture))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || ('lookup.architecture' in oldSelf.status.built ? (has(self.spec.lookup) && has(self.spec.lookup.architecture) ? string(self.spec.lookup.architecture) : 'x86') in oldSelf.status.built['lookup.architecture'] || (has(self.spec.lookup) && has(self.spec.lookup.architecture) ? string(self.spec.lookup.architecture) : 'x86') != '' && '*' in oldSelf.status.built['lookup.architecture'] : (has(self.spec.lookup) && has(self.spec.lookup.architecture) ? string(self.spec.lookup.architecture) : 'x86') == 'x86')"
        - fieldPath: .spec.diskFormat
          message: diskFormat cannot be changed once the image exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.diskFormat) ? has(oldSelf.spec.diskFormat) && self.spec.diskFormat == oldSelf.spec.diskFormat : !(has(oldSelf.spec.diskFormat))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.diskFormat)) || ('diskFormat' in oldSelf.status.built ? (has(self.spec.diskFormat) ? string(self.spec.diskFormat) : '') in oldSelf.status.built['diskFormat'] || (has(self.spec.diskFormat) ? string(self.spec.diskFormat) : '') != '' && '*' in oldSelf.status.built['diskFormat'] : (has(self.spec.diskFormat) ? string(self.spec.diskFormat) : '') == '')"
        - fieldPath: .spec.source.url
          message: source.url cannot be changed once the image exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.source) && has(self.spec.source.url) ? has(oldSelf.spec.source) && has(oldSelf.spec.source.url) && self.spec.source.url == oldSelf.spec.source.url : !(has(oldSelf.spec.source) && has(oldSelf.spec.source.url))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.source) && has(self.spec.source.url)) || has(self.spec.source) && has(self.spec.source.sha256) || ('source.url' in oldSelf.status.built ? (has(self.spec.source) && has(self.spec.source.url) ? (self.spec.source.url == '' ? '' : string(size(self.spec.source.url))) : '') in oldSelf.status.built['source.url'] || (has(self.spec.source) && has(self.spec.source.url) ? (self.spec.source.url == '' ? '' : string(size(self.spec.source.url))) : '') != '' && '*' in oldSelf.status.built['source.url'] : (has(self.spec.source) && has(self.spec.source.url) ? (self.spec.source.url == '' ? '' : string(size(self.spec.source.url))) : '') == '') || has(oldSelf.status.state) && oldSelf.status.state == 'CREATING' && has(oldSelf.spec.source) && has(self.spec.source) && !(has(oldSelf.status.upload) && oldSelf.status.upload.verified)"
        - fieldPath: .spec.source.sha256
          message: source.sha256 cannot be changed once the image exists; make a new object instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.source) && has(self.spec.source.sha256) ? has(oldSelf.spec.source) && has(oldSelf.spec.source.sha256) && self.spec.source.sha256 == oldSelf.spec.source.sha256 : !(has(oldSelf.spec.source) && has(oldSelf.spec.source.sha256))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.source) && has(self.spec.source.sha256)) || ('source.sha256' in oldSelf.status.built ? (has(self.spec.source) && has(self.spec.source.sha256) ? self.spec.source.sha256.lowerAscii() : '') in oldSelf.status.built['source.sha256'] || (has(self.spec.source) && has(self.spec.source.sha256) ? self.spec.source.sha256.lowerAscii() : '') != '' && '*' in oldSelf.status.built['source.sha256'] : (has(self.spec.source) && has(self.spec.source.sha256) ? self.spec.source.sha256.lowerAscii() : '') == '') || has(oldSelf.status.state) && oldSelf.status.state == 'CREATING' && has(oldSelf.spec.source) && has(self.spec.source) && !(has(oldSelf.status.upload) && oldSelf.status.upload.verified)"
        - fieldPath: .spec.checksum.algorithm
          message: >-
            checksum.algorithm cannot be changed once the image exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.checksum) && has(self.spec.checksum.algorithm) ? has(oldSelf.spec.checksum) && has(oldSelf.spec.checksum.algorithm) && self.spec.checksum.algorithm == oldSelf.spec.checksum.algorithm : !(has(oldSelf.spec.checksum) && has(oldSelf.spec.checksum.algorithm))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.checksum) && has(self.spec.checksum.algorithm)) || ('checksum.algorithm' in oldSelf.status.built ? (has(self.spec.checksum) && has(self.spec.checksum.algorithm) ? string(self.spec.checksum.algorithm) : '') in oldSelf.status.built['checksum.algorithm'] || (has(self.spec.checksum) && has(self.spec.checksum.algorithm) ? string(self.spec.checksum.algorithm) : '') != '' && '*' in oldSelf.status.built['checksum.algorithm'] : (has(self.spec.checksum) && has(self.spec.checksum.algorithm) ? string(self.spec.checksum.algorithm) : '') == '') || has(oldSelf.status.state) && oldSelf.status.state == 'CREATING' && has(oldSelf.spec.source) && has(self.spec.source) && !(has(oldSelf.status.upload) && oldSelf.status.upload.verified)"
        - fieldPath: .spec.checksum.digest
          message: >-
            checksum.digest cannot be changed once the image exists; make a new object
            instead
          reason: FieldValueForbidden
          rule: "(has(self.spec.checksum) && has(self.spec.checksum.digest) ? has(oldSelf.spec.checksum) && has(oldSelf.spec.checksum.digest) && self.spec.checksum.digest == oldSelf.spec.checksum.digest : !(has(oldSelf.spec.checksum) && has(oldSelf.spec.checksum.digest))) || !(has(oldSelf.status) && has(oldSelf.status.imageId)) || (has(oldSelf.spec.existingId) ? oldSelf.spec.existingId : '') != '' || !(has(oldSelf.status) && has(oldSelf.status.built)) || !(has(self.spec.checksum) && has(self.spec.checksum.digest)) || ('checksum.digest' in oldSelf.status.built ? (has(self.spec.checksum) && has(self.spec.checksum.digest) ? string(self.spec.checksum.digest) : '') in oldSelf.status.built['checksum.digest'] || (has(self.spec.checksum) && has(self.spec.checksum.digest) ? string(self.spec.checksum.digest) : '') != '' && '*' in oldSelf.status.built['checksum.digest'] : (has(self.spec.checksum) && has(self.spec.checksum.digest) ? string(self.spec.checksum.digest) : '') == '') || has(oldSelf.status.state) && oldSelf.status.state == 'CREATING' && has(oldSelf.spec.source) && has(self.spec.source) && !(has(oldSelf.status.upload) && oldSelf.status.upload.verified)"
    served: true
    storage: true
    subresources:
      status: {}
