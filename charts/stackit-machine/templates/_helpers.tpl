{{/* The name of the release's namespaced objects. */}}
{{- define "stackit-machine.name" -}}
{{- if contains .Chart.Name .Release.Name -}}
{{ .Release.Name }}
{{- else -}}
{{ printf "%s-%s" .Release.Name .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end -}}
{{- end -}}

{{/* The name of its objects elsewhere, which must differ from those of a namesake release. */}}
{{- define "stackit-machine.globalName" -}}
{{ include "stackit-machine.name" . }}.{{ .Release.Namespace }}
{{- end -}}

{{- define "stackit-machine.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "stackit-machine.labels" -}}
{{ include "stackit-machine.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "stackit-machine.metadata" -}}
name: {{ include "stackit-machine.name" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "stackit-machine.labels" . | nindent 2 }}
{{- end -}}

{{/* The same with further labels, which win. Takes a list of the root and those labels. */}}
{{- define "stackit-machine.metadataWith" -}}
{{ mergeOverwrite (include "stackit-machine.metadata" (first .) | fromYaml) (dict "labels" (last .)) | toYaml }}
{{- end -}}

{{- define "stackit-machine.image" -}}
{{- $repository := required "image.repository is required: build the Dockerfile, push the image and give its name here" .Values.image.repository -}}
{{- if .Values.image.digest -}}
{{ $repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end -}}

{{/* The plurals of our namespaced kinds as a JSON list, read from the CRDs. */}}
{{- define "stackit-machine.resources" -}}
{{- $plurals := list -}}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" -}}
{{- $spec := ($.Files.Get $path | fromYaml).spec -}}
{{- if eq $spec.scope "Namespaced" -}}
{{- $plurals = append $plurals $spec.names.plural -}}
{{- end -}}
{{- else -}}
{{- fail "this copy of the chart lacks files/crds, which its CRDs and roles are made from" -}}
{{- end -}}
{{ toJson $plurals }}
{{- end -}}

{{/* What the schema can't say in words that name the remedy. */}}
{{- define "stackit-machine.validate" -}}
{{- $credentials := .Values.credentials -}}
{{- $email := $credentials.workloadIdentity.serviceAccountEmail -}}
{{- if and $credentials.existingSecret $email -}}
{{- fail "set only one of credentials.existingSecret and credentials.workloadIdentity.serviceAccountEmail" -}}
{{- end -}}
{{- if and (or $credentials.existingSecret $email) (not $credentials.namespaces) -}}
{{- fail "credentials.namespaces is required: list the namespaces whose objects may use the operator's own identity" -}}
{{- end -}}
{{- range $credentials.namespaces -}}
{{- if and $.Values.watchNamespaces (not (has . $.Values.watchNamespaces)) -}}
{{- fail (printf "credentials.namespaces has %q, which is not watched: add it to watchNamespaces" .) -}}
{{- end -}}
{{- end -}}
{{- end -}}
