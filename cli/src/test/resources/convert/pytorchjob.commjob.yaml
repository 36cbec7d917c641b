apiVersion: commjob.io/v1alpha1
kind: CommJob
metadata: {generateName: train-}
spec:
  roles:
    - name: master
      pods: 1
      ranksPerPod: 8
      launch: PerPod
      template: &template
        metadata: {labels: {app: train}}
        spec:
          containers:
            - name: pytorch
              image: my/trainer
              command: [sh, -c, "torchrun --nnodes=$PET_NNODES --node_rank=${NODE_RANK} train.py"]
              env:
                - name: INDEX
                  valueFrom: {fieldRef: {fieldPath: "metadata.labels['commjob.io/role-index']"}}
              resources: {limits: {nvidia.com/gpu: 8}}
            - {name: proxy, image: my/proxy}
    - {name: worker, pods: 3, ranksPerPod: 8, launch: PerPod, template: *template}
  runPolicy: {backoffLimit: 5, suspend: true}
