# Two pods with two ranks each sum 16 MiB of floats. The program is examples/java/.../AllReduce.java.
#   On a cluster:     kubectl apply -f examples/allreduce.yaml
#   On this machine:  commjob run -f examples/allreduce.yaml
apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata:
  name: allreduce
spec:
  sharedMemory: 64Mi
  roles:
    - name: worker
      pods: 2
      ranksPerPod: 2
      template:
        spec:
          containers:
            - name: app
              image: commjob/example:0.2.0 # Java and the program: no UCX, no shell
              command: [commjob-example, allreduce]
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          # One pod to a node, where there are enough nodes.
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: DoNotSchedule
              nodeTaintsPolicy: Honor
              labelSelector:
                matchLabels: {commjob.io/job-name: allreduce}
