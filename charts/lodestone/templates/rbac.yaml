{{- define "lodestone.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "lodestone.serviceAccountName" . | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end -}}

{{- /* Takes a list: the root context, the binding's suffix, the ClusterRole. */ -}}
{{- define "lodestone.clusterRoleBinding" -}}
{{- $root := first . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "lodestone.clusterName" $root }}:{{ index . 1 }}
  labels:
    {{- include "lodestone.labels" $root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ last . }}
{{ include "lodestone.subjects" $root }}
{{- end -}}

{{- if .Values.rbac.create }}
{{- $name := include "lodestone.clusterName" . }}
{{- $rebalances := dig "rebalance" "enabled" false .Values.AsMap }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}:extender
  labels:
    {{- include "lodestone.labels" . | nindent 4 }}
  {{- if eq .Values.mode "standalone" }}
  annotations:
    lodestone.scheduling/scheduler-name: {{ .Values.schedulerName | quote }}
  {{- end }}
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, replicationcontrollers, services]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  # What depends on the kinds of these eight rules is not judged without them.
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas, serviceaccounts]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io, scheduling.k8s.io]
    resources: [priorityclasses, runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [list, watch]
  # What the autoscalers would do is not judged without these two.
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims, nodepools]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [list, watch]
  # An explanation reads those that bear on it, and can do without.
  - apiGroups: [eks.amazonaws.com, karpenter.azure.com, karpenter.k8s.aws]
    resources: [aksnodeclasses, ec2nodeclasses, nodeclasses]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list]
  {{- if eq .Values.mode "shadow" }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  {{- else }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/binding]
    verbs: [create]
  # Waking and steering.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  {{- end }}
  {{- if eq .Values.mode "standalone" }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/binding, resourceclaims/status]
    verbs: [patch, update]
  # Finalizers, claims for extended resources, and placeholders for contested devices.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, create, patch, update, delete]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups, podgroups/status]
    verbs: [patch]
  {{- else if and .Values.preempt (ne .Values.mode "shadow") }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- end }}
  {{- if $rebalances }}
  - apiGroups: [""]
    resources: [pods/eviction{{ if ne .Values.mode "standalone" }}, events{{ end }}]
    verbs: [create]
  {{- end }}
---
{{ include "lodestone.clusterRoleBinding" (list . "extender" (printf "%s:extender" $name)) }}
{{- if include "lodestone.hasScheduler" . }}
---
# What system:kube-scheduler and system:volume-scheduler grant, less the Lease of
# the cluster's own scheduler.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}:scheduler
  labels:
    {{- include "lodestone.labels" . | nindent 4 }}
  annotations:
    lodestone.scheduling/scheduler-name: {{ .Values.schedulerName | quote }}
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, replicationcontrollers, services]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch, update]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch, update]
  # Volume binding.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [get, list, watch]
  # Dynamic resource allocation.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceslices]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaims/status]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/binding]
    verbs: [patch, update]
  # It makes a claim for an extended resource that a DeviceClass backs.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [pods/finalizers]
    verbs: [update]
  # Gang scheduling.
  - apiGroups: [scheduling.k8s.io]
    resources: [compositepodgroups, podgroups]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [compositepodgroups/status, podgroups/status]
    verbs: [patch, update]
  # Checking who reads its metrics. The ConfigMap is granted here so that the
  # chart writes nothing to kube-system, which some managed clusters forbid.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [get, list, watch]
  {{- with .Values.rbac.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
{{ include "lodestone.clusterRoleBinding" (list . "scheduler" (printf "%s:scheduler" $name)) }}
{{- if semverCompare ">=1.35.0" (include "lodestone.schedulerVersion" .) }}
---
# A scheduler newer than the list above may watch more kinds, and would wait for
# them for ever. The cluster's own role follows its version.
{{ include "lodestone.clusterRoleBinding" (list . "kube-scheduler" "system:kube-scheduler") }}
{{- end }}
{{- end }}
{{- if or $rebalances (include "lodestone.isScheduler" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "lodestone.metadata" . | nindent 2 }}
rules:
  # RBAC cannot narrow `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "lodestone.fullname" . }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "lodestone.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "lodestone.fullname" . }}
{{ include "lodestone.subjects" . }}
{{- end }}
{{- end }}
