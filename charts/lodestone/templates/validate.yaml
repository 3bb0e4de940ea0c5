{{- /* Refuses combinations of values that install cleanly and then misplace or strand pods. */ -}}
{{- $only := .Values.extenderOnly -}}

{{- if and $only.enabled (eq .Values.mode "standalone") -}}
  {{- fail "extenderOnly.enabled needs mode: offload or assist. In standalone mode no kube-scheduler calls Lodestone" -}}
{{- end -}}

{{- if and (eq .Values.mode "shadow") (or $only.enabled (dig "rebalance" "enabled" false .Values.AsMap)) -}}
  {{- fail "mode: shadow writes nothing, so it goes with neither extenderOnly.enabled nor rebalance.enabled" -}}
{{- end -}}

{{- if and (has .Values.mode (list "offload" "assist")) (not .Values.steer) (ne (int .Values.scheduler.percentageOfNodesToScore) 100) -}}
  {{- fail "steer: false needs scheduler.percentageOfNodesToScore: 100, or a pod stays Pending whenever the scheduler's sample misses its good nodes" -}}
{{- end -}}

{{- if and (not .Values.serviceAccount.create) (not .Values.serviceAccount.name) -}}
  {{- fail "serviceAccount.create: false needs serviceAccount.name" -}}
{{- end -}}

{{- if $only.enabled -}}
  {{- if not (or $only.ownSchedulerName $only.ownNodeName $only.managedResource) -}}
    {{- fail "Lodestone's own pod must get a node while Lodestone is down: set extenderOnly.ownSchedulerName (a scheduler that does not call it), extenderOnly.ownNodeName or extenderOnly.managedResource" -}}
  {{- end -}}
  {{- if and (not $only.managedResource) (has $only.ownSchedulerName ($only.schedulerNames | default (list "default-scheduler"))) -}}
    {{- fail (printf "extenderOnly.ownSchedulerName: %q is a profile of the scheduler that calls Lodestone. If it is not, list those profiles in extenderOnly.schedulerNames" $only.ownSchedulerName) -}}
  {{- end -}}
  {{- if and $only.managedResource (eq .Values.mode "offload") -}}
    {{- fail "extenderOnly.managedResource needs mode: assist. In offload mode nothing would check the affinity and spread of pods that do not name the resource" -}}
  {{- end -}}
{{- else if include "lodestone.isScheduler" . -}}
  {{- if has "default-scheduler" (include "lodestone.schedulerNames" . | fromJsonArray) -}}
    {{- fail "schedulerName: the cluster's own scheduler already takes the pods of default-scheduler. To extend it, use extenderOnly.enabled" -}}
  {{- end -}}
  {{- /* Two leaders for one name would race for each pod, blind to each other's reservations. */ -}}
  {{- range (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "").items -}}
    {{- $served := dig "annotations" "lodestone.scheduling/scheduler-name" "" .metadata -}}
    {{- $owner := printf "%s/%s" (dig "annotations" "meta.helm.sh/release-namespace" "" .metadata) (dig "annotations" "meta.helm.sh/release-name" "" .metadata) -}}
    {{- if and (eq $served $.Values.schedulerName) (ne $owner (printf "%s/%s" $.Release.Namespace $.Release.Name)) -}}
      {{- fail (printf "schedulerName: %q is taken by the installation that owns ClusterRole %s. Give this release another, such as lodestone-%s" $served .metadata.name $.Release.Name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
