{{- $policy := .Values.admissionPolicy }}
{{- $only := .Values.extenderOnly }}
{{- $served := ternary $only.schedulerNames (include "lodestone.schedulerNames" . | fromJsonArray) $only.enabled }}
{{- /* An extender that serves every name leaves none to forget. */}}
{{- if and $policy.enabled $served (ne .Values.mode "shadow") }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "lodestone.clusterName" . }}
  labels:
    {{- include "lodestone.labels" . | nindent 4 }}
spec:
  # A fault in this policy must never stop the cluster from creating pods.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      # A pod's schedulerName cannot change once it exists.
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [podtemplates, replicationcontrollers]
        operations: [CREATE, UPDATE]
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [daemonsets, deployments, replicasets, statefulsets]
        operations: [CREATE, UPDATE]
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [cronjobs, jobs]
        operations: [CREATE, UPDATE]
  variables:
    {{- range $name, $object := dict "pod" "dyn(object)" "oldPod" "dyn(oldObject)" }}
    - name: {{ $name }}
      expression: >-
        request.kind.kind == 'Pod' ? {{ $object }} :
        request.kind.kind == 'PodTemplate' ? {{ $object }}.template :
        request.kind.kind == 'CronJob' ? {{ $object }}.spec.jobTemplate.spec.template :
        {{ $object }}.spec.template
    {{- end }}
    {{- range $name, $object := dict "rules" "variables.pod" "outerRules" "dyn(object)" }}
    - name: {{ $name }}
      expression: >-
        {{ $object }}.?metadata.?annotations.orValue({}).filter(key,
        key == 'lodestone.scheduling/rules' || key.startsWith('io.rancher.scheduler.'))
    {{- end }}
    - name: scheduler
      expression: variables.pod.spec.?schedulerName.orValue('default-scheduler')
    - name: served
      expression: >-
        variables.scheduler in {{ concat $served $policy.otherSchedulerNames | toJson }} ||
        variables.scheduler.matches('^lodestone(-|$)') ||
        request.kind.kind != 'Pod' && variables.scheduler == 'default-scheduler' &&
        'lodestone.scheduling/scheduler' in namespaceObject.metadata.?labels.orValue({}) &&
        variables.pod.?metadata.?labels[?'lodestone.scheduling/scheduler'].orValue('') != 'default-scheduler'
    # No scheduler sees a pod that has its node already, such as a mirror pod.
    - name: placed
      expression: variables.pod.spec.?nodeName.orValue('') != ''
    # A workload from before the policy can still be scaled and deleted.
    - name: unchanged
      expression: request.operation == 'UPDATE' && variables.pod == variables.oldPod
  validations:
    - expression: size(variables.rules) == 0 || variables.served || variables.placed || variables.unchanged
      messageExpression: >-
        'the annotation ' + string(variables.rules[0]) + ' is ignored by ' + string(variables.scheduler) +
        ': set schedulerName: {{ first $served }} in the pod spec'
    # A Deployment copies its annotations to the ReplicaSets that it owns.
    - expression: >-
        variables.outerRules.all(key, key in variables.rules) ||
        has(object.metadata.ownerReferences) || variables.unchanged
      messageExpression: >-
        'the annotation ' + string(variables.outerRules.filter(key, !(key in variables.rules))[0]) +
        ' is ignored here: move it to the metadata of the pod template'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "lodestone.clusterName" . }}
  labels:
    {{- include "lodestone.labels" . | nindent 4 }}
spec:
  policyName: {{ include "lodestone.clusterName" . }}
  validationActions: [{{ $policy.action }}]
  {{- with $policy.namespaceSelector }}
  matchResources:
    namespaceSelector:
      {{- toYaml . | nindent 6 }}
  {{- end }}
{{- end }}
