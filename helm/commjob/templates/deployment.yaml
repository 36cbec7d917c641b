apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "commjob.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels:
      {{- include "commjob.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "commjob.labels" . | nindent 8 }}
        {{- with .Values.operator.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.operator.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "commjob.name" . }}
      enableServiceLinks: false
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.operator.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      nodeSelector:
        {{- merge (dict) .Values.operator.nodeSelector (dict "kubernetes.io/arch" "amd64") | toYaml | nindent 8 }}
      {{- with .Values.operator.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "commjob.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "commjob.image" (list . .Values.operator) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            - {name: OPERATOR_SIDECAR_IMAGE, value: {{ include "commjob.image" (list . .Values.sidecar) | quote }}}
            - {name: OPERATOR_SIDECAR_PULL_POLICY, value: {{ .Values.image.pullPolicy }}}
            - {name: OPERATOR_SIDECAR_PULL_SECRETS, value: {{ join "," .Values.image.pullSecrets | quote }}}
            - {name: OPERATOR_SIDECAR_CPU_REQUEST, value: {{ quote .Values.sidecar.resources.cpuRequest }}}
            - {name: OPERATOR_SIDECAR_CPU_LIMIT, value: {{ quote .Values.sidecar.resources.cpuLimit }}}
            - {name: OPERATOR_SIDECAR_MEMORY, value: {{ quote .Values.sidecar.resources.memory }}}
            - {name: OPERATOR_NETWORK_POLICIES, value: {{ quote .Values.networkPolicy.enabled }}}
            - {name: OPERATOR_HTTP_CLIENTS, value: {{ include "commjob.httpClients" . | quote }}}
            - {name: OPERATOR_WRITES_PER_SECOND, value: {{ int .Values.operator.writesPerSecond | quote }}}
            - {name: OPERATOR_WRITE_BURST, value: {{ int .Values.operator.writeBurst | quote }}}
            - {name: OPERATOR_LEASE_NAME, value: {{ include "commjob.name" . }}}
            - {name: QUARKUS_LOG_LEVEL, value: {{ .Values.operator.logLevel }}}
            {{- with .Values.namespaces }}
            - {name: QUARKUS_OPERATOR_SDK_NAMESPACES, value: {{ join "," . | quote }}}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /q/health/ready, port: http}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /q/health/ready, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /q/health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.operator.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
{{- if gt (int .Values.operator.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "commjob.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "commjob.selector" . | nindent 6 }}
{{- end }}
