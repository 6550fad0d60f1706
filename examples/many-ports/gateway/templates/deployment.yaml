{{- $ports := include "gateway.ports" . | splitList " " -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: gateway
          image: {{ .Values.image }}
          args:
            {{- range $ports }}
            - --listeners.tcp-{{ . }}.address=0.0.0.0:{{ . }}
            {{- end }}
          ports:
            {{- range $ports }}
            - name: tcp-{{ . }}
              containerPort: {{ . }}
              protocol: TCP
            {{- end }}
