{{/*
A role, bound to the operator. Takes `root`, `name`, `rules` and `namespace`; without a namespace
it is a ClusterRole.
*/}}
{{- define "stackit-machine.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
{{- $metadata := dict "name" .name "labels" (include "stackit-machine.labels" .root | fromYaml) -}}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name | quote }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "stackit-machine.name" .root | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end -}}

{{/* What the operator needs in each namespace that it serves. */}}
{{- define "stackit-machine.namespaceRules" -}}
{{- $resources := include "stackit-machine.resources" . | fromJsonArray -}}
{{- $manage := "[get, list, watch, create, patch, delete]" -}}
- apiGroups: [compute.sostackit.dev]
  resources: [stackitmachines]
  verbs: [get, list, watch, patch]
- apiGroups: [compute.sostackit.dev]
  resources: {{ without $resources "stackitmachines" | toJson }}
  verbs: {{ $manage }}
- apiGroups: [compute.sostackit.dev]
  resources:
    {{- range $resources }}
    - {{ . }}/status
    {{- end }}
  verbs: [patch]
# For owner references that block a foreground deletion.
- apiGroups: [compute.sostackit.dev]
  resources: [stackitmachines/finalizers]
  verbs: [update]
# Credentials, user data, connection Secrets, and what templates render.
- apiGroups: [""]
  resources: [secrets, configmaps, services]
  verbs: {{ $manage }}
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: {{ $manage }}
{{- range .Values.allowedKinds }}
- apiGroups: [{{ .group | default "" | quote }}]
  resources: [{{ .resource | quote }}]
  verbs: {{ $manage }}
{{- end }}
# To see whether it is being deleted. In a Role, this covers only the Role's own namespace.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end -}}

{{/* What no Role can give, since the objects have no namespace. */}}
{{- define "stackit-machine.clusterRules" -}}
- apiGroups: [compute.sostackit.dev]
  resources: [machinetemplates]
  verbs: [get, list, watch]
- apiGroups: [compute.sostackit.dev]
  resources: [machinetemplates/status]
  verbs: [patch]
# Nothing is deleted in the cloud while its CRD is being deleted.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    - machinetemplates.compute.sostackit.dev
    {{- range include "stackit-machine.resources" . | fromJsonArray }}
    - {{ . }}.compute.sostackit.dev
    {{- end }}
  verbs: [get]
# Its UID tells this cluster from any other.
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [kube-system]
  verbs: [get]
{{- end -}}

{{- define "stackit-machine.leaseRules" -}}
# A create can't be limited by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "stackit-machine.name" . | quote }}]
  verbs: [get, update]
{{- end -}}

{{/* Every operator claims its namespaces by a Lease, and frees that of a rival which has died. */}}
{{- define "stackit-machine.claimRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, create, update]
{{- end -}}
