# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinetemplates.compute.sostackit.dev
spec:
  group: compute.sostackit.dev
  names:
    kind: MachineTemplate
    plural: machinetemplates
    singular: machinetemplate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.rollout.total
      name: Machines
      type: integer
    - jsonPath: .status.rollout.updated
      name: Updated
      type: integer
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
          Defaults and further children for the machines that name it. Whoever writes one
          acts with the operator's rights.
        properties:
          spec:
            default: {}
            description: The desired state.
            properties:
              allowOverrides:
                default: false
                description: Whether a machine's `overrides` may patch the children in `resources`.
                type: boolean
              builtin:
                default: true
                description: Whether the built-in children are rendered as well as `resources`.
                type: boolean
              defaults:
                description: Jinja that gives fields of the machine's spec. The machine's own fields win.
                maxLength: 524288
                type: string
              generate:
                description: >-
                  Values that are made once for each machine, and kept in the Secret
                  `<machine>-connection`.
                items:
                  description: A secret that is made for each machine.
                  properties:
                    name:
                      description: Its key in the Secret, and its name under `generated` in the template.
                      maxLength: 253
                      pattern: ^[-._A-Za-z0-9]+$
                      type: string
                      x-kubernetes-validations:
                      - message: >-
                          the operator keeps host, ssh-privatekey and ssh-publickey in the same Secret;
                          choose another name
                        rule: "!(self in ['host', 'ssh-privatekey', 'ssh-publickey'])"
                    type:
                      default: Password
                      description: What to make.
                      enum:
                      - Password
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              maxUnavailable:
                default: 1
                description: How many machines one edit of the template may restart or replace at once.
                format: int64
                minimum: 1.0
                type: integer
              parameters:
                description: JSON Schema of a machine's `template.values`. Its defaults are applied.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              resources:
                description: Jinja that gives further children, as YAML documents.
                maxLength: 524288
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the template compiles, and how far its machines have followed it.
            properties:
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
              rollout:
                description: How far the last edit has spread.
                properties:
                  failed:
                    description: The machine whose failure halted the rollout, as `namespace/name`.
                    type: string
                  revision:
                    description: A digest of the template's spec, apart from `maxUnavailable`.
                    type: string
                  total:
                    description: Machines that use the template.
                    format: int64
                    type: integer
                  updated:
                    description: Machines that have the current template.
                    format: int64
                    type: integer
                  updating:
                    description: Machines that are being restarted or replaced, as `namespace/name`.
                    items:
                      type: string
                    type: array
                required:
                - revision
                - total
                - updated
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
