# The job from which packaging/train learns what the programs load.
apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata: {name: aot-training}
spec:
  sharedMemory: 64Mi
  # A JVM that records is slow, above all to exit.
  peerTimeout: 2m
  roles:
    - name: worker
      pods: 2
      ranksPerPod: 2
      template:
        spec:
          containers:
            - name: app
              image: commjob/example
              command: [sh, -c, "training-rank && exec commjob-example allreduce"]
