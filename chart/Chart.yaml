apiVersion: v2
name: ostraca
description: A MongoDB-compatible sharded database, with shard nodes, routers, logins and TLS
type: application
version: 0.1.0
kubeVersion: ">=1.25.0-0"
