package org.ostraca.router.diagnosis;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.router.command.Services;
import org.ostraca.router.insight.JobReports;
import org.ostraca.router.routing.Routers;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;
import org.ostraca.router.security.Session;

/** Puts together {@code currentOp} from what the routers, the nodes and the catalog say. */
public final class CurrentOperations {
    private static final long CATALOG_PATIENCE_MILLIS = 5_000;

    private final Map<Long, List<DiagnosisRequest.Scan>> scans;
    private final Map<TransactionId, List<DiagnosisRequest.OpenTransaction>> parts = new LinkedHashMap<>();
    private final Map<Long, DiagnosisRequest.OpenTransaction> blockers = new HashMap<>();
    private final Map<TransactionId, RouterRequest.Holder> holders = new LinkedHashMap<>();

    /** As {@code $currentOp} names them. */
    public record Options(
            boolean allUsers,
            boolean idleConnections,
            boolean idleCursors,
            boolean idleSessions,
            boolean localOps,
            boolean truncateOps) {}

    private CurrentOperations(List<DiagnosisRequest.Work> nodes) {
        scans = nodes.stream()
                .flatMap(node -> node.scans().stream())
                .collect(Collectors.groupingBy(DiagnosisRequest.Scan::operation));
        nodes.stream().flatMap(node -> node.transactions().stream()).forEach(part -> {
            parts.computeIfAbsent(part.id(), first -> new ArrayList<>()).add(part);
            part.blocked()
                    .forEach(operation -> blockers.merge(
                            operation, part, (one, other) -> one.openMicros() > other.openMicros() ? one : other));
        });
    }

    /** What the viewer may see: their own user's operations, or everybody's and the cluster's jobs. */
    public static List<BsonDocument> withJobs(Services services, Caller viewer, Options options) {
        if (!seesAll(viewer, options)) {
            return of(services, viewer, options);
        }
        Env env = services.cluster().env();
        CompletableFuture<List<BsonDocument>> jobs = env.within(
                        CATALOG_PATIENCE_MILLIS,
                        services.cluster().jobs(),
                        () -> ErrorCode.HOST_UNREACHABLE.error("The catalog is silent"))
                .handle((running, failure) ->
                        failure == null ? JobReports.of(env, running) : List.of(unreachable(ReplicaGroup.CATALOG)));
        return Stream.concat(of(services, viewer, options).stream(), env.await(jobs).stream())
                .toList();
    }

    private static boolean seesAll(Caller viewer, Options options) {
        return viewer.unrestricted() || (options.allUsers && viewer.may(Need.onCluster("inprog")));
    }

    public static List<BsonDocument> of(Services services, Caller viewer, Options options) {
        Env env = services.cluster().env();
        boolean all = seesAll(viewer, options);
        CompletableFuture<List<DiagnosisRequest.Work>> nodes =
                services.cluster().askNodes(new DiagnosisRequest.ReportWork(0));
        Routers.Replies<RouterRequest.Operations> routers = env.await(services.routers()
                .ask(
                        new RouterRequest.ListOperations(
                                viewer.withoutCredentials(),
                                all,
                                options.idleConnections,
                                options.idleCursors,
                                options.truncateOps),
                        options.localOps));
        CurrentOperations known = new CurrentOperations(env.await(nodes));
        routers.values()
                .flatMap(router -> router.transactions().stream())
                .forEach(holder -> known.holders.put(holder.id(), holder));
        if (all && !options.localOps) {
            known.addOrphans();
        }
        List<BsonDocument> entries = new ArrayList<>();
        routers.values()
                .flatMap(router -> router.entries().stream())
                .forEach(entry -> entries.add(known.describe(entry)));
        if (options.idleSessions) {
            known.holders.values().stream()
                    .filter(RouterRequest.Holder::idle)
                    .forEach(holder -> entries.add(
                            known.describe(holder).add("active", false).build()));
        }
        routers.silent().forEach(router -> entries.add(unreachable(router)));
        return entries;
    }

    private static BsonDocument unreachable(String host) {
        return Doc.doc()
                .add("type", "unreachable")
                .add("host", host)
                .add("active", false)
                .build();
    }

    /** The transactions that hold locks, and that no router owns up to. One that has only just begun or ended is not such. */
    private void addOrphans() {
        parts.forEach((id, its) -> {
            long micros = its.stream()
                    .mapToLong(DiagnosisRequest.OpenTransaction::openMicros)
                    .max()
                    .orElseThrow();
            if (!its.get(0).own() && micros > TimeUnit.SECONDS.toMicros(1)) {
                Doc report = Doc.doc()
                        .add("type", "idleSession")
                        .add("desc", "transaction of no router")
                        .add("lsid", Session.of(id.session(), null).lsid())
                        .add("transaction", LocalOperations.parameters(id).add("timeOpenMicros", micros));
                holders.putIfAbsent(id, new RouterRequest.Holder(id, RawDocument.of(report.build()), true));
            }
        });
    }

    private Doc describe(RouterRequest.Holder holder) {
        List<DiagnosisRequest.OpenTransaction> its = parts.getOrDefault(holder.id(), List.of());
        return Doc.doc()
                .addAll(holder.report())
                .addArray(
                        "locksHeld",
                        its.stream()
                                .map(part -> Doc.doc()
                                        .add("shard", part.shard())
                                        .add("keys", part.locks())
                                        .add(
                                                "namespaces",
                                                Doc.strings(part.namespaces().stream()
                                                        .map(Namespace::toString)
                                                        .sorted()
                                                        .toList()))
                                        .add("prepared", part.prepared())
                                        .build())
                                .toList());
    }

    private BsonDocument describe(RouterRequest.Entry entry) {
        RawDocument given = entry.report();
        if (entry.operation() == 0) {
            return given;
        }
        Doc report = Doc.doc().addAll(given);
        List<DiagnosisRequest.Scan> its = scans.getOrDefault(entry.operation(), List.of());
        Effort told = given.get("planSummary") instanceof BsonString plan
                ? new Effort(
                        plan.getValue(),
                        given.getInt64("keysExamined").getValue(),
                        given.getInt64("docsExamined").getValue(),
                        0,
                        false,
                        0)
                : Effort.NONE;
        report.addAll(describe(its.stream().map(DiagnosisRequest.Scan::effort).reduce(told, Effort::plus)));
        its.stream()
                .filter(DiagnosisRequest.Scan::waitsForMemory)
                .findFirst()
                .ifPresent(scan -> report.add(
                        "waitingFor", Doc.doc().add("reason", "memory").add("shard", scan.shard())));
        DiagnosisRequest.OpenTransaction blocker = blockers.get(entry.operation());
        if (blocker != null) {
            RouterRequest.Holder holder = holders.get(blocker.id());
            BsonDocument heldBy = holder == null
                    ? null
                    : describe(holder).add("active", !holder.idle()).build();
            if (heldBy != null) {
                heldBy.keySet().removeAll(List.of("type", "desc", "clientMetadata"));
            }
            report.add("waitingForLock", true)
                    .add(
                            "waitingFor",
                            Doc.doc()
                                    .add("reason", "lock")
                                    .add("shard", blocker.shard())
                                    .add("heldBy", heldBy));
        }
        return report.build();
    }

    static BsonDocument describe(Effort effort) {
        String plan = effort.plan();
        return plan == null
                ? RawDocument.EMPTY
                : Doc.doc()
                        .add("planSummary", plan)
                        .add("keysExamined", effort.keys())
                        .add("docsExamined", effort.documents())
                        .build();
    }
}
