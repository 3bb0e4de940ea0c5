{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
# Egress stays open: the API server's address cannot be named portably.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "lodestone.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "lodestone.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: {{ .Values.extender.healthPort }}
        {{- if include "lodestone.hasScheduler" . }}
        - port: {{ .Values.scheduler.port }}
        {{- end }}
      {{- with $policy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector:
            matchLabels:
              app.kubernetes.io/instance: {{ $.Release.Name | quote }}
              app.kubernetes.io/component: test
      {{- end }}
    {{- if .Values.extenderOnly.enabled }}
    - ports:
        - port: {{ .Values.extender.port }}
      {{- with $policy.schedulerFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
