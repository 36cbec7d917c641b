# Runs regression.py in an image that has Python and NumPy, and nothing of CommJob.
#   On a cluster:     kubectl apply -f examples/python/regression.yaml
#   On this machine:  commjob run -f examples/python/regression.yaml
apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata:
  name: regression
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
              image: commjob/python-example:0.2.0 # make build/images/python-example.tar
              command: [python, examples/python/regression.py]
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
