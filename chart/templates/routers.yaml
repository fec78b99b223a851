{{- $name := include "ostraca.name" . }}
{{- $labels := include "ostraca.labels" (list . "router") }}
{{- $variables := dict
  "OSTRACA_PORT" "27017"
  "OSTRACA_CLUSTER_PORT" "27100"
  "OSTRACA_AUTH" "true"
  "OSTRACA_ROOT_USER" "root"
  "OSTRACA_ROOT_PASSWORD_FILE" "/secrets/root-password"
  "OSTRACA_TLS_CERT" "/tls/tls.crt"
  "OSTRACA_TLS_KEY" "/tls/tls.key"
-}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  type: {{ .Values.routers.serviceType }}
  {{- if ne .Values.routers.serviceType "ClusterIP" }}
  # Keeps the client's address, which the affinity goes by.
  externalTrafficPolicy: Local
  {{- end }}
  # A driver takes this address for one router, and cursors and transactions live on the router that began them.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP:
      timeoutSeconds: 86400
  selector:
    {{- $labels | nindent 4 }}
  ports:
    - {name: mongodb, port: 27017, targetPort: mongodb}
    - {name: https, port: 27018, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-router
  labels:
    {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.routers.count }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $labels | nindent 8 }}
      annotations: {{ toJson .Values.routers.podAnnotations }}
    spec:
      {{- include "ostraca.pod" (list . .Values.routers "router") | nindent 6 }}
      containers:
        - name: router
          image: {{ .Values.routers.image | default (include "ostraca.image" .) | quote }}
          args: [router]
          env:
            {{- include "ostraca.env" (list . .Values.routers $variables) | nindent 12 }}
            - name: OSTRACA_ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: mongodb, containerPort: 27017}
            - {name: http, containerPort: 27018}
            - {name: membership, containerPort: 27100}
          {{- include "ostraca.container" (list .Values.routers "HTTPS") | nindent 10 }}
          lifecycle:
            # The Service goes on sending connections here for a moment after the pod is told to end.
            preStop:
              exec:
                command: [sleep, "5"]
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret:
            secretName: {{ include "ostraca.secret" . | quote }}
            defaultMode: 288 # 0440
        - name: tls
          secret:
            secretName: {{ include "ostraca.tlsSecret" . | quote }}
            defaultMode: 288 # 0440
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-router
  labels:
    {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
