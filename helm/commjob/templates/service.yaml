apiVersion: v1
kind: Service
metadata:
  {{- include "commjob.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "commjob.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
