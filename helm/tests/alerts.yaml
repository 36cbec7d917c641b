# promtool test rules helm/tests/alerts.yaml
rule_files: [../commjob/rules/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a stall alerts until it clears, and a short one does not
    interval: 1m
    input_series:
      - {series: 'commjob_job_stalled{namespace="n", commjob="stuck"}', values: 0 1 1 1 0}
      - {series: 'commjob_job_stalled{namespace="n", commjob="brief"}', values: 0 0 1 0 0}
    alert_rule_test:
      - alertname: CommJobStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: stuck, severity: warning}
            exp_annotations:
              summary: A call of n/stuck is stuck.
              description: The job's Stalled condition names the rank that the call waits for.
      - {alertname: CommJobStalled, eval_time: 4m, exp_alerts: []}

  - name: TCP alerts only while the job runs
    interval: 1m
    input_series:
      - {series: 'commjob_job_degraded{namespace="n", commjob="slow"}', values: 1+0x4}
      - {series: 'commjob_job_running{namespace="n", commjob="slow"}', values: 1 1 1 0 0}
      - {series: 'commjob_job_degraded{namespace="n", commjob="fast"}', values: 0+0x4}
      - {series: 'commjob_job_running{namespace="n", commjob="fast"}', values: 1+0x4}
    alert_rule_test:
      - alertname: CommJobFellBackToTcp
        eval_time: 2m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: slow, severity: warning}
            exp_annotations:
              summary: n/slow prefers RDMA and runs on TCP.
              description: The job's Degraded condition names the pod and the cause.
      - {alertname: CommJobFellBackToTcp, eval_time: 4m, exp_alerts: []}

  - name: the rank that waits least is the straggler, unless it never waits or all wait alike
    interval: 1m
    input_series:
      - {series: 'commjob_rank_wait_seconds_total{namespace="n", commjob="uneven", rank="0", pod="driver", node="a"}', values: 0+0x20}
      - {series: 'commjob_rank_wait_seconds_total{namespace="n", commjob="uneven", rank="1", pod="w-0", node="a"}', values: 0+33x20}
      - {series: 'commjob_rank_wait_seconds_total{namespace="n", commjob="uneven", rank="2", pod="w-1", node="b"}', values: 0+3x20}
      - {series: 'commjob_rank_wait_seconds_total{namespace="n", commjob="uneven", rank="3", pod="w-2", node="c"}', values: 0+36x20}
      - {series: 'commjob_rank_wait_seconds_total{namespace="n", commjob="even", rank="0", pod="w-0", node="a"}', values: 0+50x20}
      - {series: 'commjob_rank_wait_seconds_total{namespace="n", commjob="even", rank="1", pod="w-1", node="b"}', values: 0+45x20}
    alert_rule_test:
      - {alertname: CommJobStraggler, eval_time: 9m, exp_alerts: []}
      - alertname: CommJobStraggler
        eval_time: 20m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: uneven, rank: "2", pod: w-1, node: b, severity: warning}
            exp_annotations:
              summary: Rank 2 holds up n/uneven.
              description: The median rank spends 50% of its time waiting for pod w-1 on node b.

  - name: restarts add up across a change of leader, and old ones do not alert
    interval: 5m
    input_series:
      - {series: 'commjob_job_restarts_total{namespace="n", commjob="loop", pod="first"}', values: 0 1 2 stale}
      - {series: 'commjob_job_restarts_total{namespace="n", commjob="loop", pod="second"}', values: _ _ _ 2 3 4}
      - {series: 'commjob_job_restarts_total{namespace="n", commjob="settled", pod="second"}', values: _ _ _ 7 7 7}
    alert_rule_test:
      - {alertname: CommJobRestartLoop, eval_time: 5m, exp_alerts: []}
      - alertname: CommJobRestartLoop
        eval_time: 25m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: loop, severity: warning}
            exp_annotations:
              summary: n/loop keeps restarting.
              description: The job's status.lastFailure gives the latest cause.

  - name: a sidecar is short of CPU if its limit throttles it, or its engine or all its reducers are always busy
    interval: 1m
    input_series:
      - {series: 'commjob_cpu_throttled_seconds_total{namespace="n", commjob="j", pod="limited"}', values: 0+12x20}
      - {series: 'commjob_cpu_throttled_seconds_total{namespace="n", commjob="j", pod="fine"}', values: 0+3x20}
      - {series: 'commjob_engine_busy_seconds_total{namespace="n", commjob="j", pod="engine"}', values: 0+58x20}
      - {series: 'commjob_engine_busy_seconds_total{namespace="n", commjob="j", pod="pool"}', values: 0+6x20}
      - {series: 'commjob_reducer_busy_seconds_total{namespace="n", commjob="j", pod="pool"}', values: 0+118x20}
      - {series: 'commjob_reducer_threads{namespace="n", commjob="j", pod="pool"}', values: 2+0x20}
      - {series: 'commjob_reducer_busy_seconds_total{namespace="n", commjob="j", pod="fine"}', values: 0+118x20}
      - {series: 'commjob_reducer_threads{namespace="n", commjob="j", pod="fine"}', values: 4+0x20}
    alert_rule_test:
      - alertname: CommJobSidecarThrottled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: j, pod: limited, severity: warning}
            exp_annotations:
              summary: Its CPU limit holds back the sidecar of n/limited.
              description: Raise transport.resources.cpu.
      - alertname: CommJobSidecarSaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: j, pod: engine, severity: warning}
            exp_annotations:
              summary: Calls wait for the sidecar of n/engine, which is always busy.
              description: Raise transport.resources.cpu, or spread the ranks over more pods.
          - exp_labels: {namespace: "n", commjob: j, pod: pool, severity: warning}
            exp_annotations:
              summary: Calls wait for the sidecar of n/pool, which is always busy.
              description: Raise transport.resources.cpu, or spread the ranks over more pods.

  - name: a failed job alerts at once, and a pending one after half an hour
    interval: 1m
    input_series:
      - {series: 'commjob_job_failed{namespace="n", commjob="broken"}', values: 0 1}
      - {series: 'commjob_job_pending{namespace="n", commjob="stuck"}', values: 1+0x31}
      - {series: 'commjob_job_pending{namespace="n", commjob="slow"}', values: 1+0x20 0+0x10}
    alert_rule_test:
      - {alertname: CommJobFailed, eval_time: 0m, exp_alerts: []}
      - alertname: CommJobFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: broken, severity: warning}
            exp_annotations:
              summary: n/broken has failed.
              description: The job's status.message gives the cause. The alert ends when the job is deleted.
      - alertname: CommJobStuckPending
        eval_time: 31m
        exp_alerts:
          - exp_labels: {namespace: "n", commjob: stuck, severity: warning}
            exp_annotations:
              summary: n/stuck cannot start.
              description: The job's status.message says what it waits for.

  - name: the operator alerts once it has been gone for five minutes
    interval: 1m
    input_series:
      - {series: 'commjob_jobs{phase="Running"}', values: 0 0 stale}
    alert_rule_test:
      - {alertname: CommJobOperatorDown, eval_time: 5m, exp_alerts: []}
      - alertname: CommJobOperatorDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of the CommJob operator reports metrics.
              description: Running attempts go on, but no job starts, restarts or ends.
