# The chart narrows each job matcher to its own release.
groups:
  - name: stackit-machine
    rules:
      - alert: StackitMachineOperatorDown
        expr: |-
          absent(stackit_machine_objects{job="stackit-machine"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of the operator is at work"
          description: "Machines keep running, but nothing is created, changed or deleted. Read the operator's log."
      - alert: StackitMachineObjectsStalled
        expr: |-
          max by (kind) (stackit_machine_objects{job="stackit-machine", condition="Stalled"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of kind {{ $labels.kind }} need a person"
          description: "`kubectl get stackit -A` gives each object's reason."
      - alert: StackitMachineObjectsWaiting
        expr: |-
          max by (kind) (stackit_machine_objects{job="stackit-machine", condition="Reconciling"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Objects of kind {{ $labels.kind }} have been in progress for an hour"
          description: "`kubectl get stackit -A` says what each waits for."
      - alert: StackitMachineCloudFailing
        expr: |-
          sum(rate(stackit_machine_cloud_requests_total{job="stackit-machine", status=~"5..|none"}[10m]))
            / sum(rate(stackit_machine_cloud_requests_total{job="stackit-machine"}[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to STACKIT fail"
          description: "The log has STACKIT's request ID for each. The operator retries by itself."
      - alert: StackitMachineAccessDenied
        expr: |-
          max(stackit_machine_stalled_objects{job="stackit-machine", reason="AccessDenied"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "STACKIT refuses a key, or an account lacks a right"
          description: "`kubectl get stackit -A` shows the objects with the reason AccessDenied."
      - alert: StackitMachineThrottled
        expr: |-
          sum(rate(stackit_machine_cloud_pauses_total{job="stackit-machine"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "STACKIT keeps asking the operator to slow down"
          description: "Lower cloudQps, or raise driftInterval."
