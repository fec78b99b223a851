# A router and three shard nodes, which hold three replicas of three shards.
# Clients log in over TLS. Only the router is published, and only to this machine.
name: ostraca

x-member: &member
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    secrets:
      condition: service_completed_successfully
  healthcheck:
    test: ["CMD-SHELL", 'test -f "$$OSTRACA_READY_FILE"']
    interval: 2s
    timeout: 2s
    start_period: 2m

x-environment: &environment
  OSTRACA_JOIN: node-1:27101,node-2:27101,node-3:27101
  OSTRACA_CLUSTER_KEY_FILE: /secrets/cluster.key
  OSTRACA_HTTP_PORT: "27018"
  # Of the machine, for each of the four.
  OSTRACA_MEMORY: "20%"

x-node-environment: &node-environment
  <<: *environment
  OSTRACA_PORT: "27101"
  OSTRACA_SHARDS: "3"
  OSTRACA_REPLICAS: "3"

services:
  # Makes the cluster key, root's password and a certificate at the first start, and exits.
  secrets:
    build: .
    command: ["secrets", "/secrets", "--hosts", "router"]
    healthcheck:
      disable: true
    volumes:
      - secrets:/secrets

  router:
    <<: *member
    command: ["router"]
    environment:
      <<: *environment
      OSTRACA_ADVERTISE: router
      OSTRACA_PORT: "27017"
      OSTRACA_CLUSTER_PORT: "27100"
      OSTRACA_AUTH: "true"
      OSTRACA_ROOT_USER: root
      OSTRACA_ROOT_PASSWORD_FILE: /secrets/root-password
      OSTRACA_TLS_CERT: /secrets/tls.crt
      OSTRACA_TLS_KEY: /secrets/tls.key
    ports:
      - "127.0.0.1:27017:27017"
      - "127.0.0.1:27018:27018"
    volumes:
      - secrets:/secrets:ro

  node-1:
    <<: *member
    command: ["shard-node"]
    environment:
      <<: *node-environment
      OSTRACA_ADVERTISE: node-1
    volumes:
      - node-1:/data
      - secrets:/secrets:ro

  node-2:
    <<: *member
    command: ["shard-node"]
    environment:
      <<: *node-environment
      OSTRACA_ADVERTISE: node-2
    volumes:
      - node-2:/data
      - secrets:/secrets:ro

  node-3:
    <<: *member
    command: ["shard-node"]
    environment:
      <<: *node-environment
      OSTRACA_ADVERTISE: node-3
    volumes:
      - node-3:/data
      - secrets:/secrets:ro

volumes:
  secrets:
  node-1:
  node-2:
  node-3:
