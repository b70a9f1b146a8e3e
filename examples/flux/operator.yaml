# Installs a release of the operator from your copy of its repository.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: stackit-machine
  namespace: flux-system
spec:
  interval: 1h
  url: https://git.example.com/platform/stackit-machine.git
  # Change this to upgrade: the chart of a release runs the image of the same version.
  ref: {tag: v0.2.0}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: stackit-machine
  namespace: flux-system
spec:
  interval: 1h
  releaseName: stackit-machine
  targetNamespace: stackit-system
  install: {createNamespace: true}
  chart:
    spec:
      chart: charts/stackit-machine
      sourceRef: {kind: GitRepository, name: stackit-machine}
  values:
    image: {repository: registry.example.com/stackit-machine}
    clusterId: production
