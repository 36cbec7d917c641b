apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  generateName: train-
  uid: 0b1c
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
spec:
  runPolicy: {backoffLimit: 5, suspend: true, managedBy: kueue.x-k8s.io/multikueue}
  pytorchReplicaSpecs:
    Master:
      template: &template
        metadata: {creationTimestamp: null, labels: {app: train}}
        spec:
          containers:
            - {name: proxy, image: my/proxy}
            - name: pytorch
              image: my/trainer
              command: [sh, -c, "torchrun --nnodes=$WORLD_SIZE --node_rank=${RANK} train.py"]
              env:
                - name: INDEX
                  valueFrom: {fieldRef: {fieldPath: "metadata.labels['training.kubeflow.org/replica-index']"}}
              resources: {limits: {nvidia.com/gpu: 8}}
    worker:
      replicas: 3
      restartPolicy: Never
      template: *template
status: {startTime: "2026-01-01T00:00:00Z"}
