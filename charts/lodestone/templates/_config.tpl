{{/* The plugins whose work Lodestone takes over in offload mode. */}}
{{- define "lodestone.offloadedPlugins" -}}
PodTopologySpread InterPodAffinity
{{- end -}}

{{- define "lodestone.config" -}}
apiVersion: lodestone.scheduling/v1
kind: LodestoneConfiguration
{{- with ternary (include "lodestone.schedulerNames" . | fromJsonArray) .Values.extenderOnly.schedulerNames (not (empty (include "lodestone.isScheduler" .))) }}
schedulerNames: {{ toJson . }}
{{- end }}
{{- if eq .Values.mode "offload" }}
filters: [{{ include "lodestone.offloadedPlugins" . | replace " " ", " }}]
{{- else if eq .Values.mode "assist" }}
filters: []
{{- end }}
{{- with .Values.config }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/*
In assist mode kube-scheduler scores most pods and Lodestone the rest, so both
get the scoring of .Values.config. Takes that value.
*/}}
{{- define "lodestone.assistScoring" -}}
{{- $score := dict -}}
{{- range $name, $weight := .scores -}}
  {{- if $weight -}}
    {{- $_ := set $score "enabled" (append ($score.enabled | default list) (dict "name" $name "weight" $weight)) -}}
  {{- else -}}
    {{- $_ := set $score "disabled" (append ($score.disabled | default list) (dict "name" $name)) -}}
  {{- end -}}
{{- end -}}
{{- $args := dict -}}
{{- if and .scoringStrategy (ne .scoringStrategy.type "LeastFragmented") -}}
  {{- $_ := set $args "NodeResourcesFit" (dict "scoringStrategy" .scoringStrategy) -}}
{{- end -}}
{{- with .balancedResources -}}
  {{- $resources := list -}}
  {{- range . }}{{ $resources = append $resources (dict "name" . "weight" 1) }}{{ end -}}
  {{- $_ := set $args "NodeResourcesBalancedAllocation" (dict "resources" $resources) -}}
{{- end -}}
{{- if hasKey . "hardPodAffinityWeight" -}}
  {{- $_ := set $args "InterPodAffinity" (pick . "hardPodAffinityWeight") -}}
{{- end -}}
{{- if hasKey . "defaultConstraints" -}}
  {{- $_ := set $args "PodTopologySpread" (dict "defaultingType" "List" "defaultConstraints" .defaultConstraints) -}}
{{- end -}}
{{- with $score }}
plugins:
  score:
    {{- toYaml . | nindent 4 }}
{{- end }}
{{- with $args }}
pluginConfig:
  {{- range $name, $values := . }}
  - name: {{ $name }}
    args:
      {{- toYaml $values | nindent 6 }}
  {{- end }}
{{- end }}
{{- end -}}

{{/* What any scheduler needs in its KubeSchedulerConfiguration to use this release. */}}
{{- define "lodestone.schedulerStanza" -}}
{{- $only := .Values.extenderOnly -}}
{{- $scheduler := .Values.scheduler -}}
percentageOfNodesToScore: {{ $scheduler.percentageOfNodesToScore }}
profiles:
  {{- range ternary ($only.schedulerNames | default (list "default-scheduler")) (include "lodestone.schedulerNames" . | fromJsonArray) $only.enabled }}
  - schedulerName: {{ quote . }}
    {{- if eq $.Values.mode "offload" }}
    plugins:
      multiPoint:
        disabled:
          {{- range include "lodestone.offloadedPlugins" $ | splitList " " }}
          - name: {{ . }}
          {{- end }}
    {{- else }}
    {{- $name := . }}
    {{- $scoring := deepCopy $.Values.config }}
    {{- range $.Values.config.profiles }}
      {{- if eq .schedulerName $name }}{{ $scoring = mustMergeOverwrite $scoring (deepCopy .) }}{{ end }}
    {{- end }}
    {{- with include "lodestone.assistScoring" $scoring | trim }}
    {{- . | nindent 4 }}
    {{- end }}
    {{- end }}
  {{- end }}
extenders:
  {{- if $only.enabled }}
  - urlPrefix: https://{{ include "lodestone.hostPort" (list ($only.clusterIP | default (include "lodestone.serviceHost" .)) .Values.extender.port) }}
    enableHTTPS: true
    tlsConfig:
      serverName: {{ include "lodestone.serviceHost" . }}
      caFile: {{ printf "%s/ca.crt" $only.tls.clientDirectory | quote }}
      certFile: {{ printf "%s/tls.crt" $only.tls.clientDirectory | quote }}
      keyFile: {{ printf "%s/tls.key" $only.tls.clientDirectory | quote }}
    {{- with $only.managedResource }}
    managedResources:
      - name: {{ quote . }}
        ignoredByScheduler: true
    {{- end }}
  {{- else }}
  - urlPrefix: http://127.0.0.1:{{ .Values.extender.port }}
  {{- end }}
    filterVerb: filter
    preemptVerb: preempt
    bindVerb: bind
    nodeCacheCapable: true
    httpTimeout: {{ $scheduler.httpTimeout }}
    # If true, pods would be placed against their rules while Lodestone is down.
    ignorable: false
{{- end -}}

{{- define "lodestone.schedulerConfig" -}}
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  qps: {{ .Values.scheduler.clientConnection.qps | int }}
  burst: {{ .Values.scheduler.clientConnection.burst | int }}
leaderElection:
  leaderElect: true
  resourceNamespace: {{ .Release.Namespace | quote }}
  resourceName: {{ include "lodestone.fullname" . }}
  {{- toYaml .Values.scheduler.leaderElection | nindent 2 }}
{{ include "lodestone.schedulerStanza" . }}
{{- end -}}
