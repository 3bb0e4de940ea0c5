{{- if and (eq .Values.mode "standalone") (dig "flowSchemas" "enabled" true .Values.AsMap) }}
{{- /* Without these, Bindings and Lease renewals queue with ordinary workloads' requests. */}}
{{- range $level, $precedence := dict "leader-election" 150 "workload-high" 850 }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ include "lodestone.clusterName" $ }}.{{ $level }}
  labels:
    {{- include "lodestone.labels" $ | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: {{ $level }}}
  matchingPrecedence: {{ $precedence }}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: {{ include "lodestone.serviceAccountName" $ | quote }}
            namespace: {{ $.Release.Namespace | quote }}
      resourceRules:
        {{- if eq $level "leader-election" }}
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: [{{ $.Release.Namespace | quote }}]
        {{- else }}
        - apiGroups: ["*"]
          resources: ["*"]
          verbs: ["*"]
          namespaces: ["*"]
          clusterScope: true
        {{- end }}
{{- end }}
{{- end }}
