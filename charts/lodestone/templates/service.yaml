apiVersion: v1
kind: Service
metadata:
  {{- include "lodestone.metadata" . | nindent 2 }}
spec:
  {{- if and .Values.extenderOnly.enabled .Values.extenderOnly.clusterIP }}
  clusterIP: {{ .Values.extenderOnly.clusterIP | quote }}
  {{- end }}
  selector:
    {{- include "lodestone.selectorLabels" . | nindent 4 }}
  ports:
    # By number: not every release looks for a port's name in a sidecar.
    - name: health
      port: {{ .Values.extender.healthPort }}
    {{- if .Values.extenderOnly.enabled }}
    - name: https
      port: {{ .Values.extender.port }}
    {{- else if include "lodestone.hasScheduler" . }}
    - name: scheduler
      port: {{ .Values.scheduler.port }}
    {{- end }}
