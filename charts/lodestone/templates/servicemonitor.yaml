{{- $monitor := .Values.serviceMonitor }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "lodestone.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "lodestone.labels" . | fromYaml) $monitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "lodestone.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: health
      interval: {{ $monitor.interval }}
    {{- if and $monitor.scheduler (include "lodestone.hasScheduler" .) }}
    - port: scheduler
      interval: {{ $monitor.interval }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        # kube-scheduler signs its own certificate at each start.
        insecureSkipVerify: true
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ include "lodestone.fullname" . }}-scheduler
    {{- end }}
{{- end }}
