{{/* Leaves room for the longest suffix within 63 characters. */}}
{{- define "lodestone.fullname" -}}
{{- $name := .Release.Name -}}
{{- if .Values.fullnameOverride -}}
  {{- $name = .Values.fullnameOverride -}}
{{- else if not (contains .Chart.Name $name) -}}
  {{- $name = printf "%s-%s" $name .Chart.Name -}}
{{- end -}}
{{- $name | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{/*
For cluster-scoped objects. A namespace has no dot, so releases in different
namespaces cannot collide.
*/}}
{{- define "lodestone.clusterName" -}}
{{ include "lodestone.fullname" . }}.{{ .Release.Namespace }}
{{- end -}}

{{- define "lodestone.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: {{ ternary "extender" "scheduler" .Values.extenderOnly.enabled }}
{{- end -}}

{{- define "lodestone.labels" -}}
{{ include "lodestone.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The metadata of a namespaced object that bears the release's name. */}}
{{- define "lodestone.metadata" -}}
name: {{ include "lodestone.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "lodestone.labels" . | nindent 2 }}
{{- end -}}

{{- define "lodestone.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (include "lodestone.fullname" .) }}
{{- end -}}

{{- define "lodestone.priorityClassName" -}}
{{- if and .Values.priorityClass.create (ne .Values.mode "shadow") -}}
{{ .Values.priorityClass.name | default (include "lodestone.clusterName" .) }}
{{- else -}}
{{ .Values.priorityClass.name }}
{{- end -}}
{{- end -}}

{{/* Not empty if the pod has a kube-scheduler of its own. */}}
{{- define "lodestone.hasScheduler" -}}
{{- if not (or .Values.extenderOnly.enabled (has .Values.mode (list "standalone" "shadow"))) }}yes{{ end -}}
{{- end -}}

{{/* Not empty if the release places the pods of its own schedulerNames. */}}
{{- define "lodestone.isScheduler" -}}
{{- if not (or .Values.extenderOnly.enabled (eq .Values.mode "shadow")) }}yes{{ end -}}
{{- end -}}

{{/* OpenShift gives each namespace a range of ids, and refuses any other. */}}
{{- define "lodestone.podSecurityContext" -}}
{{- $context := deepCopy .Values.podSecurityContext -}}
{{- if .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
  {{- range list "runAsUser" "runAsGroup" "fsGroup" -}}
    {{- if eq (int (get $context .)) 65532 }}{{ $_ := unset $context . }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- toYaml $context -}}
{{- end -}}

{{/* The release's schedulerNames, in JSON. */}}
{{- define "lodestone.schedulerNames" -}}
{{- $names := list .Values.schedulerName -}}
{{- range .Values.config.profiles }}{{ $names = append $names .schedulerName }}{{ end -}}
{{- uniq $names | toJson -}}
{{- end -}}

{{- define "lodestone.serviceHost" -}}
{{ include "lodestone.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* Takes a list: host, port. */}}
{{- define "lodestone.hostPort" -}}
{{- $host := first . -}}
{{ ternary (printf "[%s]" $host) $host (contains ":" $host) }}:{{ last . }}
{{- end -}}

{{- define "lodestone.image" -}}
{{- $image := .Values.image -}}
{{- required "image.repository is required: no Lodestone image is published. Build the Dockerfile, push it, and pass --set image.repository=REGISTRY/lodestone (see docs/install.md)" $image.repository -}}
:{{ $image.tag | default .Chart.AppVersion }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{/*
The version of kube-scheduler as vX.Y.Z, without a vendor's suffix: that of
scheduler.image.tag if it holds one, else the cluster's.
*/}}
{{- define "lodestone.schedulerVersion" -}}
{{- $pattern := "^v?1\\.[0-9]+\\.[0-9]+" -}}
v{{ regexFind $pattern .Values.scheduler.image.tag | default (regexFind $pattern .Capabilities.KubeVersion.Version) | trimPrefix "v" }}
{{- end -}}

{{- define "lodestone.schedulerImage" -}}
{{- $image := .Values.scheduler.image -}}
{{ $image.repository }}:{{ $image.tag | default (include "lodestone.schedulerVersion" .) }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{/*
With SchedulerPopFromBackoffQ on, an unschedulable pod is retried without pause.
kube-scheduler will not start with a gate that it lacks or has locked, so the
gate is set only for the versions known to take it.
*/}}
{{- define "lodestone.featureGates" -}}
{{- $gates := deepCopy .Values.scheduler.featureGates -}}
{{- if and (semverCompare ">=1.33.0 <1.38.0" (include "lodestone.schedulerVersion" .)) (not (hasKey $gates "SchedulerPopFromBackoffQ")) -}}
  {{- $_ := set $gates "SchedulerPopFromBackoffQ" false -}}
{{- end -}}
{{- $pairs := list -}}
{{- range $gate, $on := $gates -}}
  {{- $pairs = append $pairs (printf "%s=%t" $gate $on) -}}
{{- end -}}
{{- join "," $pairs -}}
{{- end -}}
