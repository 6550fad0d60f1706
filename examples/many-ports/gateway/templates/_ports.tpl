{{/* The tenants' ports, with spaces between them. */}}
{{- define "gateway.ports" -}}
{{- $first := int .Values.tenants.firstPort -}}
{{- untilStep $first (int (add $first .Values.tenants.count)) 1 | join " " -}}
{{- end -}}
