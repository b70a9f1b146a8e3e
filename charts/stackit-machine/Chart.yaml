apiVersion: v2
name: stackit-machine
description: A Kubernetes operator for virtual machines on STACKIT
type: application
version: 0.2.0
appVersion: "0.2.0"
# The CRDs' rules use isIP and isCIDR, which earlier versions refuse.
kubeVersion: ">=1.31.0-0"
keywords: [stackit, operator, virtual-machines]
