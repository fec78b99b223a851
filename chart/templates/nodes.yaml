{{- $name := printf "%s-node" (include "ostraca.name" .) }}
{{- $labels := include "ostraca.labels" (list . "node") -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  # A node is ready only once it has found the others by these names.
  publishNotReadyAddresses: true
  selector:
    {{- $labels | nindent 4 }}
  ports:
    - {name: membership, port: 27101}
    - {name: http, port: 27018}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ .Values.nodes.count }}
  # No node is ready without a majority, so they must start together. An update still takes one at a time.
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $labels | nindent 8 }}
      annotations: {{ toJson .Values.nodes.podAnnotations }}
    spec:
      {{- include "ostraca.pod" (list . .Values.nodes "node") | nindent 6 }}
      {{- if .Values.nodes.onePerMachine }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  {{- $labels | nindent 18 }}
      {{- end }}
      containers:
        - name: node
          image: {{ include "ostraca.image" . | quote }}
          args: [shard-node]
          env:
            {{- include "ostraca.env" (list . .Values.nodes (dict "OSTRACA_PORT" "27101" "OSTRACA_SHARDS" .Values.shards)) | nindent 12 }}
            - name: OSTRACA_ADVERTISE
              value: $(OSTRACA_NAME).{{ include "ostraca.nodeDomain" . }}
          ports:
            - {name: membership, containerPort: 27101}
            - {name: link, containerPort: 27102}
            - {name: raft, containerPort: 27103}
            - {name: http, containerPort: 27018}
          {{- include "ostraca.container" (list .Values.nodes "HTTP") | nindent 10 }}
          volumeMounts:
            # The root of a volume may hold lost+found.
            - {name: data, mountPath: /data, subPath: ostraca}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret:
            secretName: {{ include "ostraca.secret" . | quote }}
            defaultMode: 288 # 0440
            items:
              - {key: cluster.key, path: cluster.key}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.nodes.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.nodes.storage }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  # Any two nodes may hold the majority of some shard.
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
