{{- /*
The operator's Role goes with its namespace, at the moment when it is needed to delete what the
namespace has in the cloud.
*/ -}}
{{- if and .Values.admissionPolicy.enabled .Values.watchNamespaces }}
{{- $name := print (include "stackit-machine.globalName" .) ".namespaces" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "stackit-machine.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces]
        resourceNames: {{ toJson .Values.watchNamespaces }}
        operations: [DELETE]
  validations:
    - expression: "false"
      reason: Forbidden
      message: >-
        the operator would lose its rights here, and leave cloud resources behind; delete the
        namespace's machines and leaf objects, then remove it from watchNamespaces of the release
        {{ .Release.Namespace }}/{{ .Release.Name }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "stackit-machine.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
