{{- $only := .Values.extenderOnly -}}
# Passes once the scheduler has placed this pod and Lodestone says it is ready.
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "lodestone.fullname" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- set (include "lodestone.labels" . | fromYaml) "app.kubernetes.io/component" "test" | toYaml | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  schedulerName: {{ ternary .Values.schedulerName (first $only.schedulerNames | default "default-scheduler") (not (empty (include "lodestone.isScheduler" .))) | quote }}
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  securityContext:
    {{- include "lodestone.podSecurityContext" . | nindent 4 }}
  containers:
    - name: ready
      image: {{ include "lodestone.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: [ready, {{ printf "--server=%s:%v" (include "lodestone.serviceHost" .) .Values.extender.healthPort | quote }}]
      resources:
        requests: {cpu: 10m, memory: 16Mi}
        limits:
          memory: 32Mi
          {{- if and $only.enabled $only.managedResource }}
          {{ quote $only.managedResource }}: "0"
          {{- end }}
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
