# A job as the API server stores it, with a value in every field of this release's CRD.
apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata:
  name: stored
spec:
  roles:
    - name: worker
      pods: 2
      ranksPerPod: 4
      launch: PerPod
      sharedMemory: 32Mi
      transport:
        resources: {rdma/hca: "2"}
      template:
        metadata:
          labels: {team: vision}
        spec:
          resourceClaims: [{name: nic, resourceClaimTemplateName: nic}]
          containers: [{name: app, image: "train:1", command: [torchrun, train.py]}]
  transport:
    backend: Libfabric
    rdma: Required
    resources: {rdma/hca: "1", memory: 1Gi}
    claims: [nic]
    devices: ["mlx5_0:1"]
    interfaceName: net1
    networks: [fabric/roce]
    sameNodeMemory: true
    lockMemory: true
    env: {FI_LOG_LEVEL: warn}
  sharedMemory: 64Mi
  collectiveTimeout: 5m
  peerTimeout: 20s
  stallWarning: 30s
  scheduling:
    gang: Kueue
    queue: research
  runPolicy:
    backoffLimit: 5
    fatalExitCodes: [3, 137]
    activeDeadlineSeconds: 86400
    startupDeadlineSeconds: 600
    ttlSecondsAfterFinished: 3600
    keepPods: OnFailure
    suspend: true
status:
  phase: Failed
  reason: FatalExitCode
  message: rank 5 exited with code 3
  attempt: 2
  restarts: 1
  ranks: 8
  transport: verbs/mlx5_0:1
  startTime: "2026-01-01T10:00:00Z"
  attemptStartTime: "2026-01-01T10:20:00Z"
  completionTime: "2026-01-01T10:30:00Z"
  lastFailure:
    attempt: 2
    reason: RankFailed
    message: rank 5 exited with code 3
    time: "2026-01-01T10:30:00Z"
    pod: stored-worker-1
    rank: 5
    exitCode: 3
  roles:
    - {name: worker, pending: 1, running: 2, succeeded: 3, failed: 4}
  conditions:
    - type: Failed
      status: "True"
      reason: FatalExitCode
      message: rank 5 exited with code 3
      lastTransitionTime: "2026-01-01T10:30:00Z"
      observedGeneration: 1
  observedGeneration: 1
  assigned:
    sidecarImage: commjob/sidecar:0.1.0
    firstHostPort: 20016
