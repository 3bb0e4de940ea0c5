{{- $only := .Values.extenderOnly -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lodestone.metadata" . | nindent 2 }}
spec:
  {{- if $only.enabled }}
  # Reservations are not shared, so a scheduler must never reach two Lodestones.
  replicas: 1
  strategy:
    type: Recreate
  {{- else }}
  replicas: {{ ternary 1 .Values.replicas (eq .Values.mode "shadow") }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- end }}
  selector:
    matchLabels:
      {{- include "lodestone.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "lodestone.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- $configs := list (include "lodestone.config" .) }}
        {{- if include "lodestone.hasScheduler" . }}
        {{- $configs = append $configs (include "lodestone.schedulerConfig" .) }}
        {{- end }}
        checksum/config: {{ join "\n" $configs | sha256sum | quote }}
        kubectl.kubernetes.io/default-container: lodestone
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "lodestone.serviceAccountName" . | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- with include "lodestone.priorityClassName" . }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        {{- include "lodestone.podSecurityContext" . | nindent 8 }}
      {{- if $only.enabled }}
      {{- with $only.ownSchedulerName }}
      schedulerName: {{ quote . }}
      {{- end }}
      {{- with $only.ownNodeName }}
      nodeName: {{ quote . }}
      {{- end }}
      containers:
        - {{ include "lodestone.extenderContainer" . | indent 10 | trim }}
      {{- else if not (include "lodestone.hasScheduler" .) }}
      containers:
        - {{ include "lodestone.extenderContainer" . | indent 10 | trim }}
      {{- else }}
      # As a sidecar, the extender is ready before the scheduler starts, and is
      # stopped only after the scheduler has exited.
      initContainers:
        - {{ include "lodestone.extenderContainer" . | indent 10 | trim }}
          restartPolicy: Always
      containers:
        - {{ include "lodestone.schedulerContainer" . | indent 10 | trim }}
      {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "lodestone.fullname" . }}
        {{- if $only.enabled }}
        - name: tls
          secret:
            secretName: {{ $only.tls.existingSecret | default (printf "%s-server" (include "lodestone.fullname" .)) | quote }}
        {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if .Values.affinity }}
      affinity:
        {{- toYaml .Values.affinity | nindent 8 }}
      {{- else if include "lodestone.isScheduler" . }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
            - weight: 100
              podAffinityTerm:
                topologyKey: {{ . }}
                labelSelector:
                  matchLabels:
                    {{- include "lodestone.selectorLabels" $ | nindent 20 }}
            {{- end }}
      {{- end }}
