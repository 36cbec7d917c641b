{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "commjob.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "commjob.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.monitoring.interval }}
      # A job's series keep the job's namespace, not the operator's.
      honorLabels: true
{{- end }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "commjob.monitoringMetadata" . | nindent 2 }}
spec:
  {{- with .Values.namespaces }}
  namespaceSelector: {matchNames: {{ toJson . }}}
  {{- else }}
  namespaceSelector: {any: true}
  {{- end }}
  selector:
    matchExpressions:
      - {key: commjob.io/job-uid, operator: Exists}
  podMetricsEndpoints:
    - port: commjob-http
      interval: {{ .Values.monitoring.interval }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_commjob_io_job_name], targetLabel: commjob}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_commjob_io_role], targetLabel: role}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "commjob.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "rules/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "commjob.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
