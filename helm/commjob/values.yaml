image:
  # A prefix for both repositories, such as registry.example.com/mirror.
  registry: ""
  pullPolicy: IfNotPresent
  # Names of Secrets. Jobs' pods get them too, so each must also exist in every namespace that runs jobs.
  pullSecrets: []

# The namespaces whose jobs are run. Empty means all, with a ClusterRole; otherwise each gets a Role.
namespaces: []

operator:
  repository: commjob/operator
  # The chart's appVersion by default.
  tag: ""
  # One is the leader, and the others are on standby.
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 768Mi}
  # The rate at which pods and other objects are created, changed and deleted.
  writesPerSecond: 100
  writeBurst: 200
  logLevel: INFO
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

sidecar:
  repository: commjob/sidecar
  tag: ""
  resources:
    # The request is raised to a sixteenth of the app's, up to 500m for each rank, and the limit to twice that.
    cpuRequest: 100m
    # Set only if the app has a CPU limit. In a Guaranteed pod it is the request too, and is lowered to
    # half of the app's, though not below 500m.
    cpuLimit: "1"
    # Request and limit. The pod's shared volume is added to it, as are 5Mi for each rank beyond four, and
    # 40Mi for each RDMA port in use.
    memory: 192Mi

rbac:
  # Lets holders of the standard view, edit and admin roles see and manage CommJobs.
  aggregate: true

networkPolicy:
  # Gives each job a NetworkPolicy that allows all traffic among its pods, and the operator to the sidecars' HTTP port.
  enabled: true
  # Who else may reach that port, as the peers of a NetworkPolicy. Prometheus must be among them.
  httpFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}

monitoring:
  # The first three need the Prometheus operator's CRDs.
  serviceMonitor: false
  podMonitor: false
  prometheusRule: false
  # A ConfigMap that Grafana's dashboard sidecar picks up.
  dashboards: false
  interval: 30s
  # For the selectors of your Prometheus.
  labels: {}
