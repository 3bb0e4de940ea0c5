{{- if .Values.prometheusRule.enabled }}
{{- $job := printf "job=%q,namespace=%q" (include "lodestone.fullname" .) .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "lodestone.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "lodestone.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"lodestone\"" $job | fromYaml | toYaml | nindent 2 }}
{{- end }}
