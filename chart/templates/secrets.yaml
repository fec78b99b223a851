{{- /* Both outlive the release, as the volumes do, and an upgrade or a new install takes what they hold. */}}
{{- if not .Values.secrets.existing }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "ostraca.secret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "ostraca.secret" . }}
  labels:
    {{- include "ostraca.labels" (list . "secrets") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
data:
  {{- range list "cluster.key" "root-password" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
{{- if not .Values.secrets.existingTls }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "ostraca.tlsSecret" .)).data }}
{{- if not $data }}
  {{- $name := include "ostraca.name" . }}
  {{- $service := printf "%s.%s" $name .Release.Namespace }}
  {{- $hosts := list "localhost" $name $service (printf "%s.svc" $service) (printf "%s.svc.%s" $service .Values.clusterDomain) }}
  {{- $addresses := list "127.0.0.1" }}
  {{- range .Values.secrets.hosts }}
    {{- if regexMatch "^[0-9.]+$" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $hosts = append $hosts . }}{{ end }}
  {{- end }}
  {{- $authority := genCA (printf "%s authority" $name) 3650 }}
  {{- $certificate := genSignedCert $name $addresses $hosts 3650 $authority }}
  {{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $certificate.Cert) "tls.key" (b64enc $certificate.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ include "ostraca.tlsSecret" . }}
  labels:
    {{- include "ostraca.labels" (list . "secrets") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
data: {{ toJson $data }}
{{- end }}
