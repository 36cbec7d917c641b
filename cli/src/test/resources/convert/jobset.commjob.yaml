apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata: {name: sim}
spec:
  roles:
    - name: driver
      pods: 1
      ranksPerPod: 1
      launch: PerPod
      template:
        spec:
          containers:
            - {name: app, image: my/sim, command: [drive, "--last=sim-cells-5.sim:80"]}
    - name: cells
      pods: 6
      ranksPerPod: 1
      launch: PerPod
      template:
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: rack, labelSelector: {matchLabels: {commjob.io/job-name: sim}}}
          containers:
            - name: app
              image: my/sim
              env:
                - {name: DRIVER, value: sim-driver-0.sim}
                - name: SLICE
                  valueFrom: {fieldRef: {fieldPath: "metadata.labels['jobset.sigs.k8s.io/job-index']"}}
  runPolicy: {backoffLimit: 4, ttlSecondsAfterFinished: 60}
