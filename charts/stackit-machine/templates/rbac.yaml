{{- $name := include "stackit-machine.globalName" . }}
{{- $cluster := include "stackit-machine.clusterRules" . }}
{{- $lease := include "stackit-machine.leaseRules" . }}
{{- $claim := include "stackit-machine.claimRules" . }}
{{- $served := include "stackit-machine.namespaceRules" . }}
{{ include "stackit-machine.grant" (dict "root" . "name" (print $name ":cluster") "rules" $cluster) }}
{{ include "stackit-machine.grant" (dict "root" . "name" (print $name ":lease") "rules" $lease "namespace" .Release.Namespace) }}
{{ include "stackit-machine.grant" (dict "root" . "name" (print $name ":claim") "rules" $claim "namespace" "kube-public") }}
{{- range .Values.watchNamespaces | default (list "") }}
{{ include "stackit-machine.grant" (dict "root" $ "name" (print $name ":operator") "rules" $served "namespace" .) }}
{{- end }}
