# promtool test rules config/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'ostraca_collection_hottest_key_ratio{job="a", collection="hot"}', values: 0.5x70}
      - {series: 'ostraca_collection_operations_per_second{job="a", collection="hot"}', values: 900x70}
      - {series: 'ostraca_collection_hottest_key_ratio{job="a", collection="quiet"}', values: 1x70}
      - {series: 'ostraca_collection_operations_per_second{job="a", collection="quiet"}', values: 2x70}
      - {series: 'ostraca_collection_budget_used_ratio{job="a", collection="hot"}', values: 1x70}
      - {series: 'ostraca_collection_largest_key_bytes{job="a", collection="hot"}', values: 10x70}
      - {series: 'ostraca_collection_largest_key_bytes{job="a", collection="quiet"}', values: 30x70}
      - {series: 'ostraca_logical_shard_warning_bytes{job="a"}', values: 20x70}
      - {series: 'ostraca_shard_operations_per_second{job="a", shard="shard-1"}', values: 800x70}
      - {series: 'ostraca_shard_operations_per_second{job="a", shard="shard-2"}', values: 102x70}
      - {series: 'ostraca_shard_bytes{job="a", shard="shard-1"}', values: 10x70}
      - {series: 'ostraca_shard_bytes{job="a", shard="shard-2"}', values: 60x70}
      - {series: 'ostraca_max_shard_bytes{job="a"}', values: 50x70}
    promql_expr_test:
      - expr: count by (alertname, collection, shard) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="OstracaHotKey", collection="hot"}', value: 1}
          - {labels: '{alertname="OstracaBudgetSpent", collection="hot"}', value: 1}
          - {labels: '{alertname="OstracaOversizedLogicalShard", collection="quiet"}', value: 1}
          - {labels: '{alertname="OstracaHotShard", shard="shard-1"}', value: 1}
          - {labels: '{alertname="OstracaOversizedShard", shard="shard-2"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'ostraca_group_replicas{job="bad", group="config"}', values: 3x20}
      - {series: 'ostraca_group_replicas_up{job="bad", group="config"}', values: 2x20}
      - {series: 'ostraca_replica_lag_entries{job="bad", group="config", node="n"}', values: 5000x20}
      - {series: 'ostraca_command_duration_seconds_bucket{job="bad", command="find", le="0.5"}', values: 0+300x20}
      - {series: 'ostraca_command_duration_seconds_bucket{job="bad", command="find", le="5"}', values: 0+600x20}
      - {series: 'ostraca_command_duration_seconds_bucket{job="bad", command="find", le="+Inf"}', values: 0+600x20}
      - {series: 'ostraca_commands_total{job="bad"}', values: 0+6000x20}
      - {series: 'ostraca_commands_failed_total{job="bad"}', values: 0+600x20}
      - {series: 'ostraca_errors_total{job="bad", code="1"}', values: 0+1x20}
      - {series: 'ostraca_errors_total{job="bad", code="146"}', values: 0+1x20}
      - {series: 'ostraca_transaction_oldest_seconds{job="bad"}', values: 45x20}
      - {series: 'ostraca_lock_wait_seconds_total{job="bad"}', values: 0+120x20}
      - {series: 'ostraca_write_conflicts_total{job="bad"}', values: 0+120x20}
      - {series: 'ostraca_transactions_total{job="bad", outcome="committed"}', values: 0+60x20}
      - {series: 'ostraca_certificate_expiry_timestamp_seconds{job="bad"}', values: 86400x20}
      - {series: 'ostraca_certificate_expiry_timestamp_seconds{job="good"}', values: 8640000x20}
      - {series: 'ostraca_backup_last_change_timestamp_seconds{job="bad"}', values: 60x20}
      - {series: 'ostraca_backup_last_change_timestamp_seconds{job="good"}', values: 0+60x20}
      - {series: 'ostraca_group_replicas{job="good", group="config"}', values: 3x20}
      - {series: 'ostraca_group_replicas_up{job="good", group="config"}', values: 3x20}
      - {series: 'ostraca_replica_lag_entries{job="good", group="config", node="n"}', values: 2x20}
      - {series: 'ostraca_command_duration_seconds_bucket{job="good", command="find", le="0.5"}', values: 0+600x20}
      - {series: 'ostraca_command_duration_seconds_bucket{job="good", command="find", le="5"}', values: 0+600x20}
      - {series: 'ostraca_command_duration_seconds_bucket{job="good", command="find", le="+Inf"}', values: 0+600x20}
      - {series: 'ostraca_commands_total{job="good"}', values: 0+6000x20}
      - {series: 'ostraca_commands_failed_total{job="good"}', values: 0+120x20}
      - {series: 'ostraca_errors_total{job="good", code="1"}', values: 4x20}
      - {series: 'ostraca_errors_total{job="good", code="146"}', values: 0x20}
      - {series: 'ostraca_transaction_oldest_seconds{job="good"}', values: 1x20}
      - {series: 'ostraca_lock_wait_seconds_total{job="good"}', values: 0+1x20}
      - {series: 'ostraca_write_conflicts_total{job="good"}', values: 0+120x20}
      - {series: 'ostraca_transactions_total{job="good", outcome="committed"}', values: 0+600x20}
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 19m
        exp_samples:
          - {labels: '{alertname="OstracaReplicaDown", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaReplicaBehind", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaSlowCommands", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaCommandsFailing", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaInternalErrors", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaOutOfQueryMemory", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaLongTransaction", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaWritesBlocked", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaWriteConflicts", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaCertificateExpiring", job="bad"}', value: 1}
          - {labels: '{alertname="OstracaBackupBehind", job="bad"}', value: 1}
