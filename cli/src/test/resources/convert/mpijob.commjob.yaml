apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata: {name: solver, namespace: hpc, labels: {team: fluids}}
spec:
  roles:
    - name: launcher
      pods: 1
      ranksPerPod: 0
      launch: Once
      template:
        spec:
          containers:
            - {name: launcher, image: my/solver, command: [mpirun, -n, "4", --hostfile, $(COMMJOB_HOSTFILE), ./solver]}
    - name: worker
      pods: 2
      ranksPerPod: 2
      launch: Once
      template:
        spec:
          containers:
            - {name: worker, image: my/solver, resources: {limits: {cpu: 1.5, nvidia.com/gpu: 2}}}
  scheduling: {gang: Volcano, queue: batch}
  runPolicy: {keepPods: Never, ttlSecondsAfterFinished: 600, backoffLimit: 6}
