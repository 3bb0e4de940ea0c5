apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lodestone.metadata" . | nindent 2 }}
data:
  lodestone.yaml: |
    {{- include "lodestone.config" . | nindent 4 }}
  {{- if .Values.extenderOnly.enabled }}
  # Not read by any pod: it is here to be copied into your scheduler's config.
  scheduler-stanza.yaml: |
    {{- include "lodestone.schedulerStanza" . | nindent 4 }}
  {{- else if include "lodestone.hasScheduler" . }}
  scheduler.yaml: |
    {{- include "lodestone.schedulerConfig" . | nindent 4 }}
  {{- end }}
