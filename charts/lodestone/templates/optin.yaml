{{- $api := "" }}
{{- range list "v1alpha1" "v1beta1" "v1" }}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}
{{- $api = printf "admissionregistration.k8s.io/%s" . }}
{{- end }}
{{- end }}
{{- if and $api (dig "namespaceOptIn" "enabled" true .Values.AsMap) (include "lodestone.isScheduler" .) }}
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ include "lodestone.clusterName" . }}
  labels:
    {{- include "lodestone.labels" . | nindent 4 }}
spec:
  # A fault in this policy must never stop the cluster from creating pods.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      matchLabels:
        lodestone.scheduling/scheduler: {{ .Values.schedulerName | quote }}
      # Lodestone's own pods must get a node while it is down.
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [{{ .Release.Namespace | quote }}]}
    objectSelector:
      matchExpressions:
        - {key: lodestone.scheduling/scheduler, operator: NotIn, values: [default-scheduler]}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
  matchConditions:
    - name: names-no-scheduler-or-node
      expression: >-
        object.spec.?schedulerName.orValue('default-scheduler') == 'default-scheduler' &&
        object.spec.?nodeName.orValue('') == ''
    {{- if eq .Values.mode "standalone" }}
    # The own loop does not place Kubernetes' own gangs. Not every version has these fields.
    - name: in-no-scheduling-group
      expression: "!has(dyn(object.spec).schedulingGroup) && !has(dyn(object.spec).workloadRef)"
    {{- end }}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: 'add', path: '/spec/schedulerName', value: '{{ .Values.schedulerName }}'}]
---
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ include "lodestone.clusterName" . }}
  labels:
    {{- include "lodestone.labels" . | nindent 4 }}
spec:
  policyName: {{ include "lodestone.clusterName" . }}
{{- end }}
