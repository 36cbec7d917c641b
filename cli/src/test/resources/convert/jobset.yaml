apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sim
  annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}
spec:
  network: {subdomain: net, enableDNSHostnames: true}
  coordinator: {replicatedJob: driver}
  failurePolicy: {maxRestarts: 4, rules: [{name: stop, action: FailJobSet}]}
  successPolicy: {operator: All, targetReplicatedJobs: [driver]}
  ttlSecondsAfterFinished: 60
  replicatedJobs:
    - name: driver
      template:
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers:
                - {name: app, image: my/sim, command: [drive, "--last=sim-cells-1-2.net:80"]}
    - name: cells
      replicas: 2
      dependsOn: [{name: driver, status: Ready}]
      template:
        spec:
          parallelism: 3
          completions: 3
          podReplacementPolicy: Failed
          template:
            spec:
              affinity:
                podAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    - {topologyKey: rack, labelSelector: {matchLabels: {jobset.sigs.k8s.io/jobset-name: sim}}}
              containers:
                - name: app
                  image: my/sim
                  env:
                    - name: DRIVER
                      valueFrom: {fieldRef: {fieldPath: "metadata.annotations['jobset.sigs.k8s.io/coordinator']"}}
                    - name: SLICE
                      valueFrom: {fieldRef: {fieldPath: "metadata.labels['jobset.sigs.k8s.io/job-index']"}}
