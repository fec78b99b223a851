{{/* A StatefulSet's name has at most 52 characters, since a label holds it with a hash. */}}
{{- define "ostraca.name" -}}
{{- if gt (len .Release.Name) 47 }}{{ fail "The release's name must have at most 47 characters" }}{{ end -}}
{{ .Release.Name }}
{{- end }}

{{/* Takes a list: the chart's context, and the component. */}}
{{- define "ostraca.labels" -}}
app.kubernetes.io/name: ostraca
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "ostraca.image" -}}
{{ required "Set image to what the project's Dockerfile builds, as REGISTRY/NAME:TAG" .Values.image }}
{{- end }}

{{- define "ostraca.nodeDomain" -}}
{{ include "ostraca.name" . }}-node.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{/* The first three nodes. The list stays the same as more are added, so that no pod is restarted for them. */}}
{{- define "ostraca.join" -}}
{{- range $i := until (int (min 3 .Values.nodes.count)) -}}
{{ if $i }},{{ end }}{{ include "ostraca.name" $ }}-node-{{ $i }}.{{ include "ostraca.nodeDomain" $ }}:27101
{{- end }}
{{- end }}

{{- define "ostraca.secret" -}}
{{ .Values.secrets.existing | default (printf "%s-secrets" (include "ostraca.name" .)) }}
{{- end }}

{{- define "ostraca.tlsSecret" -}}
{{ .Values.secrets.existingTls | default (printf "%s-tls" (include "ostraca.name" .)) }}
{{- end }}

{{/* What the pods of both roles have. Takes a list: the chart's context, the role's values, and the component. */}}
{{- define "ostraca.pod" -}}
{{- $root := first . }}{{ $role := index . 1 -}}
# The variables that stand for Services would be taken for options: OSTRACA_PORT, for one that is named ostraca.
enableServiceLinks: false
automountServiceAccountToken: false
terminationGracePeriodSeconds: 60
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
topologySpreadConstraints:
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "ostraca.labels" (list $root (last .)) | nindent 8 }}
imagePullSecrets: {{ toJson $root.Values.imagePullSecrets }}
nodeSelector: {{ toJson $role.nodeSelector }}
tolerations: {{ toJson $role.tolerations }}
{{- end }}

{{/* What their containers have. Takes a list: the role's values, and the scheme of its HTTP port. */}}
{{- define "ostraca.container" -}}
{{- $role := first . -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
resources:
  requests:
    cpu: {{ $role.cpu | quote }}
    memory: {{ $role.memory }}
  limits:
    memory: {{ $role.memory }}
# /healthz answers from the start, so a process that waits for the others is not killed.
startupProbe:
  httpGet: {path: /healthz, port: http, scheme: {{ last . }}}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: http, scheme: {{ last . }}}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: http, scheme: {{ last . }}}
  periodSeconds: 2
  timeoutSeconds: 5
{{- end }}

{{/* Their variables. Takes a list: the chart's context, the role's values, and the role's own variables. */}}
{{- define "ostraca.env" -}}
{{- $variables := dict
  "OSTRACA_JOIN" (include "ostraca.join" (first .))
  "OSTRACA_CLUSTER_KEY_FILE" "/secrets/cluster.key"
  "OSTRACA_HTTP_PORT" "27018"
  "OSTRACA_MEMORY" "90%"
  "JDK_JAVA_OPTIONS" "-Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=1"
-}}
{{- $variables = mergeOverwrite $variables (last .) (index . 1).env -}}
- name: OSTRACA_NAME
  valueFrom:
    fieldRef: {fieldPath: metadata.name}
{{- if not (hasKey $variables "OSTRACA_ZONE") }}
- name: OSTRACA_ZONE
  valueFrom:
    fieldRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}
{{- end }}
{{- range $name, $value := $variables }}
- name: {{ $name | quote }}
  {{- /* A number in a values file is a float, and would be written as 1e+06. */}}
  value: {{ kindIs "float64" $value | ternary (int64 $value) $value | quote }}
{{- end }}
{{- end }}
