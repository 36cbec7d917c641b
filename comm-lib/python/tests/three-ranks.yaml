# Uneven pods of two roles. SharedJob in jobs.py fills in the command.
apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata: {name: test}
spec:
  sharedMemory: 16Mi
  collectiveTimeout: 2m
  runPolicy: {backoffLimit: 0}
  roles:
    - name: pair
      pods: 1
      ranksPerPod: 2
      template: {spec: {containers: [{name: app, image: none, command: COMMAND}]}}
    - name: single
      pods: 1
      template: {spec: {containers: [{name: app, image: none, command: COMMAND}]}}
