groups:
  - name: commjob
    rules:
      - alert: CommJobStalled
        expr: max by (namespace, commjob) (commjob_job_stalled) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A call of {{ $labels.namespace }}/{{ $labels.commjob }} is stuck.
          description: The job's Stalled condition names the rank that the call waits for.

      - alert: CommJobFellBackToTcp
        expr: max by (namespace, commjob) (commjob_job_degraded * commjob_job_running) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.commjob }} prefers RDMA and runs on TCP."
          description: The job's Degraded condition names the pod and the cause.

      # The straggler reaches each collective last, so it waits least. Ranks that call no collective are left out.
      - alert: CommJobStraggler
        expr: |
          quantile by (namespace, commjob) (0.5, rate(commjob_rank_wait_seconds_total[5m]) > 0)
            - on (namespace, commjob) group_right ()
          max by (namespace, commjob, rank, pod, node) (rate(commjob_rank_wait_seconds_total[5m]) > 0)
            > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Rank {{ $labels.rank }} holds up {{ $labels.namespace }}/{{ $labels.commjob }}.
          description: >-
            The median rank spends {{ $value | humanizePercentage }} of its time waiting for
            pod {{ $labels.pod }} on node {{ $labels.node }}.

      - alert: CommJobSidecarThrottled
        expr: max by (namespace, commjob, pod) (rate(commjob_cpu_throttled_seconds_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Its CPU limit holds back the sidecar of {{ $labels.namespace }}/{{ $labels.pod }}.
          description: Raise transport.resources.cpu.

      - alert: CommJobSidecarSaturated
        expr: |
          max by (namespace, commjob, pod) (
            rate(commjob_engine_busy_seconds_total[5m]) > 0.9
            or rate(commjob_reducer_busy_seconds_total[5m]) / (commjob_reducer_threads > 0) > 0.9)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls wait for the sidecar of {{ $labels.namespace }}/{{ $labels.pod }}, which is always busy.
          description: Raise transport.resources.cpu, or spread the ranks over more pods.

      - alert: CommJobRestartLoop
        expr: sum by (namespace, commjob) (increase(commjob_job_restarts_total[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.commjob }} keeps restarting."
          description: The job's status.lastFailure gives the latest cause.

      - alert: CommJobFailed
        expr: max by (namespace, commjob) (commjob_job_failed) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.commjob }} has failed."
          description: The job's status.message gives the cause. The alert ends when the job is deleted.

      - alert: CommJobStuckPending
        expr: max by (namespace, commjob) (commjob_job_pending) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.commjob }} cannot start."
          description: The job's status.message says what it waits for.

      - alert: CommJobOperatorDown
        expr: absent(commjob_jobs)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the CommJob operator reports metrics.
          description: Running attempts go on, but no job starts, restarts or ends.
