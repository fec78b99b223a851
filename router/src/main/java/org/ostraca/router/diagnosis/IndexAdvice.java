package org.ostraca.router.diagnosis;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.index.IndexSpec;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.shape.ShapeCosts;

/**
 * The indexes that would spare queries work, and those that nothing reads.
 *
 * @param unused null unless every node has answered, since a silent one may be the one that reads an index
 */
public record IndexAdvice(List<Missing> missing, @Nullable List<Unused> unused) {
    /** A query that examines fewer documents than this needs no help. */
    private static final int WORTHWHILE = 100;

    /** Nor does one that needs more than one in so many of them. */
    private static final int WASTEFUL = 4;

    /** An index to make, for these shapes. */
    public record Missing(
            Namespace namespace, BsonDocument key, @Nullable BsonValue collation, List<ShapeCosts> shapes) {
        long sum(ToLongFunction<ShapeCosts> figure) {
            return shapes.stream().mapToLong(figure).sum();
        }

        BsonDocument describe() {
            String options = collation == null ? "" : ", " + new BsonDocument("collation", collation).toJson();
            return Doc.doc()
                    .add("ns", namespace.toString())
                    .add("key", key)
                    .add("collation", collation)
                    .add("command", inShell(namespace) + ".createIndex(" + key.toJson() + options + ")")
                    .add("execCount", sum(ShapeCosts::count))
                    .add("totalExecMicros", sum(costs -> costs.micros().sum()))
                    .add("examined", sum(ShapeCosts::examined))
                    .add("needed", sum(IndexAdvice::needed))
                    .add(
                            "queryShapeHashes",
                            Doc.strings(shapes.stream()
                                    .map(costs -> costs.shape().hash())
                                    .toList()))
                    .build();
        }
    }

    /** No replica has read it since that time. */
    public record Unused(Namespace namespace, String name, BsonDocument key, boolean hidden, long sinceMillis) {
        /** Hiding comes first, since it can be undone at once. */
        BsonDocument describe() {
            return Doc.doc()
                    .add("ns", namespace.toString())
                    .add("name", name)
                    .add("key", key)
                    .add("since", new BsonDateTime(sinceMillis))
                    .add("command", inShell(namespace) + (hidden ? ".dropIndex(" : ".hideIndex(") + quoted(name) + ")")
                    .build();
        }
    }

    /** Of the collections in one database, or in all. */
    public static IndexAdvice of(Cluster cluster, @Nullable String database, List<ShapeCosts> shapes) {
        int nodes = cluster.members(Role.SHARD_NODE).size();
        CompletableFuture<List<DiagnosisRequest.IndexUses>> uses =
                cluster.askNodes(new DiagnosisRequest.ReportIndexUse());
        Map<Namespace, CollectionDefinition> collections = new LinkedHashMap<>();
        cluster.env().await(cluster.list(database)).collections().stream()
                .filter(collection -> collection.kind().isStored() && collection.globalIndex() == null)
                .forEach(collection -> collections.put(collection.namespace(), collection));
        List<DiagnosisRequest.IndexUses> answers = cluster.env().await(uses);
        return new IndexAdvice(
                missing(collections, shapes), answers.size() < nodes ? null : unused(collections.values(), answers));
    }

    /** What it would have to examine with the best index. */
    private static long needed(ShapeCosts costs) {
        BsonDocument shape = costs.shape().document();
        BsonArray stages = shape.getArray("pipeline", new BsonArray());
        List<String> afterFilters = stages.stream()
                .map(stage -> stage.asDocument().getFirstKey())
                .dropWhile("$match"::equals)
                .limit(2)
                .toList();
        boolean takesFirst = shape.containsKey("limit")
                || costs.shape().command().equals("findAndModify")
                || afterFilters.equals(List.of("$sort", "$limit"));
        return takesFirst && costs.sorts() > 0
                ? Math.min(costs.matched().sum(), costs.returned().sum())
                : costs.matched().sum();
    }

    private static List<Missing> missing(Map<Namespace, CollectionDefinition> collections, List<ShapeCosts> shapes) {
        record Wish(ShapeCosts costs, IndexIdea idea) {}
        List<Wish> wishes = new ArrayList<>();
        for (ShapeCosts costs : shapes) {
            CollectionDefinition collection = collections.get(costs.shape().namespace());
            if (collection != null
                    && costs.hint() == null
                    && costs.examined() >= WORTHWHILE * costs.count()
                    && costs.examined() >= WASTEFUL * needed(costs)) {
                Collation collation = costs.shape().document().get("collation") instanceof BsonDocument given
                        ? Collation.parse(given)
                        : collection.collation();
                List<IndexSpec> existing = Stream.concat(
                                Stream.of(IndexSpec.id(collection.collation())), collection.indexSpecs().stream())
                        .filter(index -> index.partialFilter() == null
                                && index.collation().equals(collation))
                        .toList();
                IndexIdea.of(costs.shape()).stream()
                        .filter(idea -> existing.stream().noneMatch(index -> idea.isServedBy(index.keyPattern())))
                        .forEach(idea -> wishes.add(new Wish(costs, idea)));
            }
        }
        // The longest first, so that it serves the shorter ones too.
        wishes.sort(Comparator.comparingInt(wish -> -wish.idea.key().size()));
        List<Missing> missing = new ArrayList<>();
        for (Wish wish : wishes) {
            Namespace namespace = wish.costs.shape().namespace();
            BsonValue collation = wish.costs.shape().document().get("collation");
            missing.stream()
                    .filter(other -> other.namespace.equals(namespace)
                            && Objects.equals(other.collation, collation)
                            && wish.idea.isServedBy(other.key))
                    .findFirst()
                    .ifPresentOrElse(
                            other -> {
                                if (!other.shapes.contains(wish.costs)) {
                                    other.shapes.add(wish.costs);
                                }
                            },
                            () -> missing.add(new Missing(
                                    namespace, wish.idea.key(), collation, new ArrayList<>(List.of(wish.costs)))));
        }
        missing.sort(Comparator.comparingLong(
                index -> -index.sum(costs -> costs.micros().sum())));
        return missing;
    }

    /** An index that enforces a constraint, expires documents or backs the shard key is of use without being read. */
    private static List<Unused> unused(
            Collection<CollectionDefinition> collections, List<DiagnosisRequest.IndexUses> nodes) {
        Map<Long, List<DiagnosisRequest.IndexUse>> uses = nodes.stream()
                .flatMap(node -> node.indexes().stream())
                .collect(Collectors.groupingBy(DiagnosisRequest.IndexUse::collection));
        List<Unused> unused = new ArrayList<>();
        for (CollectionDefinition collection : collections) {
            for (IndexDefinition definition : collection.indexes()) {
                IndexSpec index = CollectionDefinition.specOf(definition);
                List<DiagnosisRequest.IndexUse> its = uses.getOrDefault(collection.id(), List.of()).stream()
                        .filter(use -> use.name().equals(index.name()))
                        .toList();
                boolean needed = index.refusesDuplicates()
                        || index.expireAfterSeconds() != null
                        || (collection.placement() instanceof ShardKey key && index.hasKeyPattern(key.pattern()));
                if (definition.ready()
                        && !needed
                        && !its.isEmpty()
                        && its.stream().allMatch(use -> use.operations() == 0)) {
                    unused.add(new Unused(
                            collection.namespace(),
                            index.name(),
                            index.keyPattern(),
                            index.hidden(),
                            its.stream()
                                    .mapToLong(DiagnosisRequest.IndexUse::sinceMillis)
                                    .max()
                                    .orElseThrow()));
                }
            }
        }
        return unused;
    }

    private static String inShell(Namespace namespace) {
        return "db.getSiblingDB(" + quoted(namespace.database()) + ").getCollection(" + quoted(namespace.collection())
                + ")";
    }

    private static String quoted(String text) {
        String json = new BsonDocument("", new BsonString(text)).toJson();
        return json.substring("{\"\": ".length(), json.length() - 1);
    }

    /** The reply to {@code indexAdvice}, for the collections that pass. */
    public Doc describe(Predicate<Namespace> wanted) {
        return Doc.doc()
                .addArray(
                        "missing",
                        missing.stream()
                                .filter(index -> wanted.test(index.namespace))
                                .map(Missing::describe)
                                .toList())
                .add(
                        "unused",
                        unused == null
                                ? null
                                : new BsonArray(unused.stream()
                                        .filter(index -> wanted.test(index.namespace))
                                        .map(Unused::describe)
                                        .toList()));
    }
}
