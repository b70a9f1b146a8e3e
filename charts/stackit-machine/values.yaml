image:
  # Where the image is. Required, unless this is a release's packaged chart.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica acts, and the others stand by.
replicaCount: 1

# Written on every cloud resource. Set it, so that a cluster rebuilt from Git finds its machines
# again. Default: the UID of the namespace kube-system.
clusterId: ""

# The namespaces to serve. Default: all.
watchNamespaces: []

# The operator's own identity, for objects without a credentialsRef. Optional.
credentials:
  # The namespaces whose objects may use it. Required with either of the two below.
  namespaces: []
  # A Secret in the release's namespace that holds a service account key.
  existingSecret: ""
  # Its entry with the key's JSON.
  secretKey: serviceaccount.json
  # Its entry with the private key, if the JSON has none.
  privateKeySecretKey: ""
  workloadIdentity:
    # The STACKIT service account that trusts this cluster's tokens.
    serviceAccountEmail: ""
    audience: sts.accounts.stackit.cloud
    expirationSeconds: 600

# Further kinds that templates may render. The operator gets the right to manage them.
#   - {group: apps, version: v1, kind: Deployment, resource: deployments}
allowedKinds: []

# Hosts that images may be fetched from although they are private, or speak plain http.
allowedImageHosts: []

driftInterval: 30s
# Calls a second to STACKIT, per credential.
cloudQps: 20
# Objects worked on at once, per kind and credential.
concurrency: 16

log:
  # text or json
  format: json
  level: info

# Where probes and metrics are served, on port 8080. Use "[::]" where pods have IPv6 addresses.
listenAddress: 0.0.0.0

# For calls to STACKIT and image downloads. The API server is always reached directly.
proxy:
  url: ""
  noProxy: []

# A ConfigMap in the release's namespace with PEM certificates to trust beside the public ones.
extraCaConfigMap: ""

extraArgs: []
extraEnv: []

crds:
  # Switch off for every release but one, where a cluster has several.
  install: true

admissionPolicy:
  # Refuse the deletion of a machine that has deletionProtection, and of a namespace in watchNamespaces.
  enabled: true

rbac:
  # Let holders of the roles `edit` and `admin` make machines, and so spend money.
  aggregateToEdit: false

serviceAccount:
  annotations: {}

# Enough for 1,000 machines. docs/performance.md has the sizing for more.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 256Mi}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

podDisruptionBudget:
  enabled: false

# The next two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
