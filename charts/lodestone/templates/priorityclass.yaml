{{- /* A trial must not preempt the pods that it watches. */ -}}
{{- if and .Values.priorityClass.create (ne .Values.mode "shadow") }}
# Not system-cluster-critical, which some managed clusters keep to kube-system.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "lodestone.priorityClassName" . | quote }}
  labels:
    {{- include "lodestone.labels" . | nindent 4 }}
value: {{ int .Values.priorityClass.value }}
description: Keeps Lodestone running ahead of the pods that it places.
{{- end }}
