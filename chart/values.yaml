# See docs/kubernetes.md.

# Required: what the project's Dockerfile builds, as REGISTRY/NAME:TAG.
image: ""
imagePullSecrets: []

# The suffix of the names that Kubernetes gives to pods.
clusterDomain: cluster.local

# The shards that a new cluster forms with. Later, use addShard and removeShard.
shards: 3

secrets:
  # A Secret of yours with cluster.key and root-password. Without it the chart makes one, and keeps it.
  existing: ""
  # A Secret of yours with tls.crt and tls.key for the routers. Without it the chart makes one, and keeps it.
  existingTls: ""
  # More names and IPv4 addresses for the certificate that the chart makes.
  hosts: []

nodes:
  # Drain the last nodes before you lower this.
  count: 3
  # Both the request and the limit.
  memory: 4Gi
  cpu: "1"
  storage: 50Gi
  # Empty for the cluster's default class.
  storageClass: ""
  # Two nodes on one machine would lose two replicas of a shard with it. Turn this off for a trial on one machine.
  onePerMachine: true
  # More variables, such as OSTRACA_CHANGE_LOG_HOURS.
  env: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

routers:
  count: 2
  # Empty for the same as the nodes'. An upgrade keeps the old one here until the nodes have the new one.
  image: ""
  memory: 2Gi
  cpu: "1"
  serviceType: ClusterIP
  env: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
