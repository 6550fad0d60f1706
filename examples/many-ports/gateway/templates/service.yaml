apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: LoadBalancer
  selector:
    app: {{ .Release.Name }}
  ports:
    {{- range include "gateway.ports" . | splitList " " }}
    - name: tcp-{{ . }}
      port: {{ . }}
    {{- end }}
