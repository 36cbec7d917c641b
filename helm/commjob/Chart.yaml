apiVersion: v2
name: commjob
description: A Kubernetes operator for RDMA communication jobs
type: application
version: 0.2.0
appVersion: 0.2.0
# Native sidecars are on by default from 1.29.
kubeVersion: ">=1.29.0-0"
keywords: [rdma, ucx, collectives, pytorch, hpc]
