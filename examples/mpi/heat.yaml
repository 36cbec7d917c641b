# Runs heat.c as one MPI world of four ranks. The image has the program and its MPI: no sshd, and nothing of CommJob.
#   On a cluster:  kubectl apply -f examples/mpi/heat.yaml
# To keep an mpirun line instead, add "launch: Once" to the role, and use the command [mpirun, heat].
apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata:
  name: heat
spec:
  sharedMemory: 16Mi
  roles:
    - name: worker
      pods: 2
      ranksPerPod: 2
      template:
        spec:
          containers:
            - name: app
              image: commjob/openmpi-example:0.2.0 # make build/images/openmpi-example.tar
              command: [heat]
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
