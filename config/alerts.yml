# Prometheus alert rules. Every router reports the same cluster, so the rules take the maximum within a job,
# and add up what each counts of its own clients: give each cluster a scrape job of its own.
groups:
  - name: ostraca
    rules:
      - alert: OstracaHotKey
        expr: >
          max by (job, collection) (ostraca_collection_hottest_key_ratio) >= 0.2
          and max by (job, collection) (ostraca_collection_operations_per_second) >= 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One key takes {{ $value | humanizePercentage }} of the operations on {{ $labels.collection }}. partitionStats names it.

      - alert: OstracaHotShard
        expr: >
          max by (job, shard) (ostraca_shard_operations_per_second) > 100
          > on (job) group_left 1.5 * avg by (job) (ostraca_shard_operations_per_second)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.shard }} takes over 1.5 times the average shard's operations."

      - alert: OstracaBudgetSpent
        expr: max by (job, collection) (ostraca_collection_budget_used_ratio) >= 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A shard of {{ $labels.collection }} uses {{ $value | humanizePercentage }} of its share of the budget.

      - alert: OstracaOversizedLogicalShard
        expr: >
          max by (job, collection) (ostraca_collection_largest_key_bytes)
          >= on (job) group_left max by (job) (ostraca_logical_shard_warning_bytes)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: One key of {{ $labels.collection }} holds {{ $value | humanize1024 }}B, and cannot be split.

      - alert: OstracaOversizedShard
        expr: max by (job, shard) (ostraca_shard_bytes) > on (job) group_left max by (job) (ostraca_max_shard_bytes)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.shard }} is past maxShardBytes, and has not split."

      - alert: OstracaShardDown
        expr: max by (job, shard) (ostraca_shard_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No router gets an answer from {{ $labels.shard }}.

      - alert: OstracaCatalogDown
        expr: max by (job) (ostraca_catalog_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No router gets an answer from the catalog.

      - alert: OstracaReplicaDown
        expr: max by (job, group) (ostraca_group_replicas_up) < max by (job, group) (ostraca_group_replicas)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} has only {{ $value }} replicas in service."

      - alert: OstracaReplicaBehind
        expr: min by (job, group, node) (ostraca_replica_lag_entries) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} is {{ $value }} log entries behind the leader of {{ $labels.group }}."

      - alert: OstracaSlowCommands
        expr: >
          histogram_quantile(0.99, sum by (job, command, le) (
            rate(ostraca_command_duration_seconds_bucket{command=~"find|insert|update|delete|findAndModify"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One {{ $labels.command }} in 100 takes over {{ $value | humanizeDuration }}. indexAdvice and the slow log say why.

      - alert: OstracaCommandsFailing
        expr: >
          sum by (job) (rate(ostraca_commands_failed_total[5m])) > 1
          > 0.05 * sum by (job) (rate(ostraca_commands_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the commands fail. ostraca_errors_total has their codes.

      - alert: OstracaInternalErrors
        expr: sum by (job) (increase(ostraca_errors_total{code="1"}[15m])) > 0
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: Commands have failed with InternalError. The log has the cause.

      - alert: OstracaOutOfQueryMemory
        expr: sum by (job) (increase(ostraca_errors_total{code="146"}[15m])) > 0
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: Commands have been refused for lack of memory. ostraca_memory_reserved_bytes says what holds it.

      - alert: OstracaLongTransaction
        expr: max by (job) (max_over_time(ostraca_transaction_oldest_seconds[5m])) > 30
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: A transaction has held its locks for {{ $value | humanizeDuration }}. currentOp names its client.

      - alert: OstracaWritesBlocked
        expr: sum by (job) (rate(ostraca_lock_wait_seconds_total[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: On average {{ $value | humanize }} writes are waiting for transactions. currentOp names those.

      - alert: OstracaWriteConflicts
        expr: >
          sum by (job) (rate(ostraca_write_conflicts_total[5m])) > 1
          > sum by (job) (rate(ostraca_transactions_total{outcome="committed"}[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More transactions meet a write conflict than commit.

      - alert: OstracaCollectionsHidden
        expr: min by (job) (ostraca_collections_hidden) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: The rules cannot see {{ $value }} collections. Scrape with a login that has clusterMonitor, or see --http-hosts.

      - alert: OstracaCertificateExpiring
        expr: min by (job, instance) (ostraca_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The TLS certificate of {{ $labels.instance }} ends in {{ $value | humanizeDuration }}. Replace its file.

      - alert: OstracaBackupBehind
        expr: time() - max by (job) (ostraca_backup_last_change_timestamp_seconds) > 300
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The last change that can be restored is {{ $value | humanizeDuration }} old. See the output of backup --follow.
