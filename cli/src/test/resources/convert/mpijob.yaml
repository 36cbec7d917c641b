apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: solver
  namespace: hpc
  labels: {team: fluids}
spec:
  slotsPerWorker: 2
  sshAuthMountPath: /home/mpi/.ssh
  launcherCreationPolicy: WaitForWorkersReady
  runPolicy:
    cleanPodPolicy: All
    ttlSecondsAfterFinished: 600
    schedulingPolicy: {queue: batch, minAvailable: 3}
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: my/solver
              args: [mpirun, -n, "4", --hostfile, /etc/mpi/hostfile, ./solver]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: worker
              image: my/solver
              command: [/usr/sbin/sshd, -De]
              readinessProbe: {tcpSocket: {port: 2222}}
              resources: {limits: {cpu: 1.5, nvidia.com/gpu: 2}}
