{{- define "lodestone.extenderContainer" -}}
{{- $extender := .Values.extender -}}
{{- $only := .Values.extenderOnly.enabled -}}
name: lodestone
image: {{ include "lodestone.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args:
  - serve
  - --config=/etc/lodestone/config/lodestone.yaml
  {{- if eq .Values.mode "shadow" }}
  - --shadow
  {{- else if eq .Values.mode "standalone" }}
  {{- range include "lodestone.schedulerNames" . | fromJsonArray }}
  - --schedule={{ . }}
  {{- end }}
  # kube-scheduler takes the same one in the other modes, so an upgrade never has two leaders.
  - --lease={{ .Release.Namespace }}/{{ include "lodestone.fullname" . }}
  {{- else }}
  {{- /* kube-scheduler cannot score by LeastFragmented, so Lodestone then picks the node. */}}
  {{- $packs := contains `"type":"LeastFragmented"` (toJson .Values.config) }}
  - --placement={{ ternary "choose" "rank" (or $packs (eq .Values.mode "offload")) }}
  {{- if .Values.steer }}
  - --steer
  {{- end }}
  {{- if .Values.preempt }}
  - --preempt
  {{- end }}
  {{- end }}
  {{- if dig "rebalance" "enabled" false .Values.AsMap }}
  - --rebalance
  - --rebalance-after={{ dig "rebalance" "after" "1m" .Values.AsMap }}
  - --moves-per-minute={{ dig "rebalance" "movesPerMinute" 30 .Values.AsMap }}
  {{- if include "lodestone.hasScheduler" . }}
  - --scheduler-lease={{ .Release.Namespace }}/{{ include "lodestone.fullname" . }}
  {{- else if $only }}
  - --lease={{ .Release.Namespace }}/{{ include "lodestone.fullname" . }}
  {{- end }}
  {{- end }}
  {{- with .Values.auditInterval }}
  - --audit-interval={{ . }}
  {{- end }}
  - --http={{ include "lodestone.hostPort" (list (ternary .Values.bindAddress "127.0.0.1" $only) $extender.port) }}
  - --health={{ include "lodestone.hostPort" (list .Values.bindAddress $extender.healthPort) }}
  {{- if $only }}
  - --tls-cert-file=/etc/lodestone/tls/tls.crt
  - --tls-private-key-file=/etc/lodestone/tls/tls.key
  - --client-ca-file=/etc/lodestone/tls/ca.crt
  {{- end }}
  {{- with $extender.verbosity }}
  - -v
  - {{ quote . }}
  {{- end }}
  {{- range $extender.extraArgs }}
  - {{ quote . }}
  {{- end }}
ports:
  {{- if $only }}
  - name: https
    containerPort: {{ $extender.port }}
  {{- end }}
  - name: health
    containerPort: {{ $extender.healthPort }}
startupProbe:
  httpGet: {path: /readyz, port: health}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: {{ div $extender.startupSeconds 2 }}
readinessProbe:
  httpGet: {path: /readyz, port: health}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  httpGet: {path: /livez, port: health}
  periodSeconds: 10
  timeoutSeconds: 5
resources:
  {{- toYaml $extender.resources | nindent 2 }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: config, mountPath: /etc/lodestone/config, readOnly: true}
  {{- if $only }}
  - {name: tls, mountPath: /etc/lodestone/tls, readOnly: true}
  {{- end }}
{{- end -}}

{{- define "lodestone.schedulerContainer" -}}
{{- $scheduler := .Values.scheduler -}}
name: kube-scheduler
image: {{ include "lodestone.schedulerImage" . | quote }}
imagePullPolicy: {{ $scheduler.image.pullPolicy }}
command: [kube-scheduler]
args:
  - --config=/etc/lodestone/config/scheduler.yaml
  - {{ printf "--bind-address=%s" .Values.bindAddress | quote }}
  - --secure-port={{ $scheduler.port }}
  {{- with include "lodestone.featureGates" . }}
  - --feature-gates={{ . }}
  {{- end }}
  {{- with $scheduler.verbosity }}
  - -v={{ . }}
  {{- end }}
  {{- range $scheduler.extraArgs }}
  - {{ quote . }}
  {{- end }}
ports:
  - name: scheduler
    containerPort: {{ $scheduler.port }}
readinessProbe:
  httpGet: {path: /readyz, port: scheduler, scheme: HTTPS}
  periodSeconds: 5
  timeoutSeconds: 5
# This asks the extender. A scheduler whose extender is dead or stale would renew
# its Lease for ever and place nothing; stopping it hands the Lease to the
# standby. One that hangs by itself loses the Lease without a probe.
livenessProbe:
  httpGet: {path: /readyz, port: {{ .Values.extender.healthPort }}}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 4
resources:
  {{- toYaml $scheduler.resources | nindent 2 }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: config, mountPath: /etc/lodestone/config, readOnly: true}
{{- end -}}
