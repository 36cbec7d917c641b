{{- define "commjob.name" -}}
{{- ternary .Release.Name (printf "%s-commjob" .Release.Name) (contains "commjob" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "commjob.selector" -}}
app.kubernetes.io/name: commjob
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "commjob.labels" -}}
{{ include "commjob.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "commjob.metadata" -}}
name: {{ include "commjob.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "commjob.labels" . | nindent 2 }}
{{- end }}

{{- define "commjob.monitoringMetadata" -}}
{{ include "commjob.metadata" . }}
  {{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Takes the root and the operator's or the sidecar's values. */}}
{{- define "commjob.image" -}}
{{- $root := index . 0 }}{{ $part := index . 1 -}}
{{ with $root.Values.image.registry }}{{ trimSuffix "/" . }}/{{ end }}{{ $part.repository }}:{{ $part.tag | default $root.Chart.AppVersion }}
{{- end }}

{{/* All that the operator may do where jobs run. It cannot read a Secret. */}}
{{- define "commjob.rules" -}}
- {apiGroups: [commjob.io], resources: [commjobs], verbs: [get, list, watch, delete]}
- {apiGroups: [commjob.io], resources: [commjobs/status, commjobs/finalizers], verbs: [update]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [services], verbs: [get, list, watch, create]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, create, delete]}
- {apiGroups: [""], resources: [limitranges], verbs: [list]}
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [events], verbs: [list, create]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [create, delete]}
{{- if .Values.networkPolicy.enabled }}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch, create]}
{{- end }}
{{- end }}

{{- define "commjob.subjects" -}}
subjects:
  - {kind: ServiceAccount, name: {{ include "commjob.name" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}

{{/* Who may reach the sidecars' HTTP port, as JSON: the operator, and whoever the values add. */}}
{{- define "commjob.httpClients" -}}
{{- $namespace := dict "matchLabels" (dict "kubernetes.io/metadata.name" .Release.Namespace) }}
{{- $pods := dict "matchLabels" (include "commjob.selector" . | fromYaml) }}
{{- prepend (.Values.networkPolicy.httpFrom | default list) (dict "namespaceSelector" $namespace "podSelector" $pods) | toJson }}
{{- end }}
