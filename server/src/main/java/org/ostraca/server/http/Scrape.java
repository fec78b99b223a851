package org.ostraca.server.http;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryContext;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.router.command.Activity;
import org.ostraca.router.command.CommandTotals;
import org.ostraca.router.command.Services;
import org.ostraca.router.command.SessionTransactions;
import org.ostraca.router.insight.PartitionStats;
import org.ostraca.router.monitor.Health;
import org.ostraca.router.monitor.Overview;
import org.ostraca.wire.PortTls;
import org.ostraca.wire.WireServer;

/**
 * One answer to Prometheus. It has a registry of its own, so no series outlives its shard or collection. No label is a
 * shard-key value.
 */
final class Scrape {
    private static final PrometheusMeterRegistry JVM = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    static {
        Stream.of(
                        new JvmMemoryMetrics(),
                        new JvmGcMetrics(),
                        new JvmThreadMetrics(),
                        new ProcessorMetrics(),
                        new FileDescriptorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(JVM));
    }

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    private final StringBuilder histograms = new StringBuilder();

    void gauge(String name, String help, double value, String... labels) {
        Gauge.builder("ostraca." + name, () -> value)
                .description(help)
                .tags(labels)
                .register(registry);
    }

    private void counter(String name, String help, double value, String... labels) {
        Counter.builder("ostraca." + name)
                .description(help)
                .tags(labels)
                .register(registry)
                .increment(value);
    }

    void addReplicas(List<NodeRequest.Held> replicas) {
        for (NodeRequest.Held replica : replicas) {
            gauge(
                    "replica.leading",
                    "1 if this node leads the group",
                    replica.leading() ? 1 : 0,
                    "group",
                    replica.group());
            gauge(
                    "replica.applied.index",
                    "The replica's position in its log",
                    (double) replica.applied(),
                    "group",
                    replica.group());
        }
    }

    void addMemory(MemoryTree memory) {
        for (MemoryContext context : memory.contexts()) {
            gauge(
                    "memory.reserved.bytes",
                    "With that of the contexts below it",
                    (double) context.used(),
                    "context",
                    context.name());
            gauge(
                    "memory.limit.bytes",
                    "What the context may reserve",
                    (double) context.limit(),
                    "context",
                    context.name());
        }
    }

    /** Micrometer's histograms count for themselves, and take no counts that have been made already. */
    private void addLatencies(List<CommandTotals> commands) {
        String name = "ostraca_command_duration_seconds";
        histograms.append(
                "# HELP " + name + " Of the commands that are not meant to wait\n# TYPE " + name + " histogram\n");
        for (CommandTotals totals :
                commands.stream().filter(totals -> totals.timed() > 0).toList()) {
            String label = "{command=\"" + totals.command() + "\"";
            long count = 0;
            for (int i = 0; i < totals.buckets().size(); i++) {
                count += totals.buckets().get(i);
                String bound = i < CommandTotals.BOUNDS_MICROS.size()
                        ? BigDecimal.valueOf(CommandTotals.BOUNDS_MICROS.get(i), 6)
                                .stripTrailingZeros()
                                .toPlainString()
                        : "+Inf";
                histograms.append(name + "_bucket" + label + ",le=\"" + bound + "\"} " + count + "\n");
            }
            histograms.append(name + "_count" + label + "} " + count + "\n" + name + "_sum" + label + "} "
                    + totals.micros() / 1e6 + "\n");
        }
    }

    private void addTransactions(SessionTransactions transactions) {
        List<SessionTransactions.Entry> open = transactions.listOpen();
        SessionTransactions.Totals totals = transactions.totals();
        gauge("transactions.open", "Of this router's clients", open.size());
        gauge(
                "transaction.oldest.seconds",
                "The age of the oldest open one",
                open.stream()
                                .mapToLong(entry -> entry.age().elapsedMillis())
                                .max()
                                .orElse(0)
                        / 1e3);
        counter("transactions", "Those that have ended", (double) totals.committed(), "outcome", "committed");
        counter("transactions", "Those that have ended", (double) totals.aborted(), "outcome", "aborted");
    }

    void addRouter(Services services) {
        Activity activity = services.activity();
        List<CommandTotals> commands = activity.commandTotals();
        for (CommandTotals totals : commands) {
            counter(
                    "commands",
                    "Commands that this router has taken",
                    (double) totals.total(),
                    "command",
                    totals.command());
            counter(
                    "commands.failed",
                    "Those that ended with ok: 0",
                    (double) totals.failed(),
                    "command",
                    totals.command());
        }
        addLatencies(commands);
        // A series must be there at zero, or its first rise would go unseen.
        Map<Integer, Long> errors = new TreeMap<>(Map.of(
                ErrorCode.INTERNAL_ERROR.code(),
                0L,
                ErrorCode.EXCEEDED_MEMORY_LIMIT.code(),
                0L,
                ErrorCode.WRITE_CONFLICT.code(),
                0L));
        errors.putAll(activity.errorCounts());
        errors.forEach((code, count) ->
                counter("errors", "Of commands and of their statements", count.doubleValue(), "code", code.toString()));
        counter(
                "write.conflicts",
                "Commands that failed with WriteConflict",
                errors.getOrDefault(ErrorCode.WRITE_CONFLICT.code(), 0L).doubleValue());
        counter("lock.wait.seconds", "How long writes waited for transactions", activity.lockWaitMicros() / 1e6);
        counter("slow.commands", "Commands in the slow log", (double) activity.slowCount());
        gauge("cursors.open", "Of this router's clients", services.cursors().count());
        addTransactions(services.transactions());
        addMemory(services.cluster().memory());
        WireServer server = activity.server();
        if (server != null) {
            gauge("connections", "Open connections of clients", server.openConnections());
            counter("received.bytes", "From clients", (double) server.bytesIn());
            counter("sent.bytes", "To clients", (double) server.bytesOut());
            PortTls tls = server.tls();
            if (tls != null) {
                gauge("certificate.expiry.timestamp.seconds", "When the TLS certificate ends", (double)
                        tls.expiry().getEpochSecond());
            }
        }
    }

    void addCluster(Overview overview) {
        gauge("catalog.up", "1 if the catalog has a leader that answers", overview.catalogAnswers() ? 1 : 0);
        gauge(
                "jobs",
                "Index builds, copies and moves under way",
                overview.jobs().size());
        gauge(
                "collections",
                "Collections in the cluster",
                overview.collections().size());
        gauge("max.shard.bytes", "maxShardBytes", (double) overview.topology().setting(Setting.MAX_SHARD_BYTES));
        gauge("logical.shard.warning.bytes", "logicalShardWarningBytes", (double)
                overview.topology().setting(Setting.LOGICAL_SHARD_WARNING_BYTES));
        for (Health.Group group : overview.health().groups()) {
            gauge(
                    "group.replicas",
                    "The replicas that a shard or the catalog has",
                    group.replicas(),
                    "group",
                    group.name());
            gauge("group.replicas.up", "Those of them that are in service", group.up(), "group", group.name());
        }
        overview.health()
                .lags()
                .forEach(lag -> gauge(
                        "replica.lag.entries",
                        "How far the replica is behind its leader's log",
                        (double) lag.entries(),
                        "group",
                        lag.group(),
                        "node",
                        lag.node()));
        for (BsonDocument node : overview.health().nodes()) {
            gauge(
                    "node.up",
                    "1 if the node answers",
                    node.getString("state").getValue().equals("down") ? 0 : 1,
                    "node",
                    node.getString("name").getValue());
            gauge(
                    "node.troubled.replicas",
                    "The node's replicas that are damaged, stopped or being rebuilt",
                    node.getArray("troubles").size(),
                    "node",
                    node.getString("name").getValue());
            if (node.get("freeDiskBytes") instanceof BsonNumber free) {
                gauge(
                        "node.free.disk.bytes",
                        "Room on the node's disk",
                        free.doubleValue(),
                        "node",
                        node.getString("name").getValue());
            }
        }
        for (Overview.Shard shard : overview.shards()) {
            String[] labels = {"shard", shard.name()};
            gauge("shard.up", "1 if the shard has a leader that answers", shard.answers() ? 1 : 0, labels);
            gauge(
                    "shard.buckets",
                    "Buckets that the shard owns",
                    overview.topology().buckets().countOf(shard.name()),
                    labels);
            if (shard.answers()) {
                gauge("shard.documents", "Documents on the shard", (double) shard.documents(), labels);
                gauge("shard.bytes", "Documents and indexes, before compression", (double) shard.bytes(), labels);
                gauge(
                        "shard.operations.per.second",
                        "Over the last few seconds",
                        (double) shard.opsPerSecond(),
                        labels);
            }
        }
    }

    /** One series of each kind, however many shards there are. */
    void addCollection(Overview.Detail detail) {
        PartitionStats stats = detail.stats();
        List<PartitionStats.Shard> shards = stats.shards();
        String[] labels = {"collection", stats.collection().namespace().toString()};
        long bytes = shards.stream().mapToLong(PartitionStats.Shard::bytes).sum();
        gauge(
                "collection.documents",
                "Documents in the collection",
                (double) shards.stream()
                        .mapToLong(PartitionStats.Shard::documents)
                        .sum(),
                labels);
        gauge("collection.bytes", "Its documents, before compression", (double) bytes, labels);
        gauge(
                "collection.operations.per.second",
                "On all its shards",
                (double) shards.stream()
                        .mapToLong(PartitionStats.Shard::opsPerSecond)
                        .sum(),
                labels);
        gauge(
                "collection.budget.used.ratio",
                "Of the share of its busiest shard",
                shards.stream()
                        .mapToDouble(PartitionStats.Shard::budgetUsed)
                        .max()
                        .orElse(0),
                labels);
        gauge(
                "collection.cross.shard.query.ratio",
                "Queries that ask several shards",
                stats.crossShardQueryShare(),
                labels);
        gauge(
                "collection.hottest.key.ratio",
                "The hottest key's part of the operations that name a key",
                stats.hottestKeys().stream()
                        .mapToDouble(PartitionStats.HotKey::share)
                        .max()
                        .orElse(0),
                labels);
        if (!stats.collection().isSharded() || !stats.largestKeys().isEmpty()) {
            gauge(
                    "collection.largest.key.bytes",
                    "Its largest logical shard",
                    (double) stats.largestKeys().stream()
                            .mapToLong(InsightRequest.LargeKey::bytes)
                            .max()
                            .orElse(bytes),
                    labels);
        }
        Long lag = detail.lagMillis();
        if (lag != null) {
            gauge("global.index.lag.seconds", "How far the index is behind its source", lag / 1e3, labels);
        }
    }

    String finish() {
        String own = registry.scrape();
        registry.close();
        return own + histograms + JVM.scrape();
    }
}
