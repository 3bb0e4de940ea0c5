{{- $tls := .Values.extenderOnly.tls }}
{{- if and .Values.extenderOnly.enabled (not $tls.existingSecret) }}
{{- $name := include "lodestone.fullname" . }}
{{- $data := dict }}
{{- range list "server" "client" }}
  {{- $_ := set $data . (lookup "v1" "Secret" $.Release.Namespace (printf "%s-%s" $name .)).data }}
{{- end }}
{{- /* The CA's key is not kept, so the two are only ever issued together. */}}
{{- if not (and $data.server $data.client) }}
  {{- $days := int $tls.validityDays }}
  {{- $ca := genCA "lodestone-ca" $days }}
  {{- $hosts := list (include "lodestone.serviceHost" .) "localhost" }}
  {{- $pairs := dict "server" (genSignedCert "lodestone" (list "127.0.0.1") $hosts $days $ca) "client" (genSignedCert "kube-scheduler" nil nil $days $ca) }}
  {{- range $role, $pair := $pairs }}
    {{- $_ := set $data $role (dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key)) }}
  {{- end }}
{{- end }}
{{- range $role, $files := $data }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-{{ $role }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "lodestone.labels" $ | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- toYaml $files | nindent 2 }}
{{- end }}
{{- end }}
