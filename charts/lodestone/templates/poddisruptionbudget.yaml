{{- /* With one replica, a budget could only block drains. */ -}}
{{- if and .Values.podDisruptionBudget.enabled (include "lodestone.isScheduler" .) (gt (int .Values.replicas) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "lodestone.metadata" . | nindent 2 }}
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "lodestone.selectorLabels" . | nindent 6 }}
{{- end }}
