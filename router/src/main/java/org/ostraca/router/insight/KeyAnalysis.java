package org.ostraca.router.insight;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.query.DocumentStream;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/** Judges a candidate shard key, by the groups that it makes of a collection's documents and by the recent queries. */
public final class KeyAnalysis {
    /** Cosmos DB's limit on a key's value. */
    private static final int LARGE_VALUE_BYTES = 2_048;

    private static final int LISTED_VALUES = 5;

    /** Fewer values than this for each shard are unlikely to spread evenly. */
    private static final int VALUES_PER_SHARD = 100;

    private final Route route;
    private final ShardKey key;
    private final boolean showsValues;
    private final List<String> shards;
    private final PriorityQueue<Value> commonest = new PriorityQueue<>(Comparator.comparingLong(Value::documents));
    private final Map<String, Long> documentsByShard = new TreeMap<>();
    private final Map<String, Long> bytesByShard = new TreeMap<>();
    private final List<String> warnings = new ArrayList<>();
    private double expected;
    private long sampled;
    private long distinct;
    private long largeValues;
    private long invalid;

    private record Value(BsonDocument document, long documents) {}

    public KeyAnalysis(Route route, ShardKey key, boolean showsValues) {
        shards =
                List.copyOf(route.topology().buckets().divide(Scope.ALL_BUCKETS).keySet());
        this.route = route;
        this.showsValues = showsValues;
        this.key = key;
        shards.forEach(shard -> {
            documentsByShard.put(shard, 0L);
            bytesByShard.put(shard, 0L);
        });
    }

    /** Groups this part of the documents by the key. It must run under the simple collation, by which keys are placed. */
    public List<BsonDocument> pipeline(long documents, double sampleRate) {
        expected = (double) documents * Math.min(1, sampleRate);
        Doc values = Doc.doc();
        for (int i = 0; i < key.paths().size(); i++) {
            values.add(
                    "v" + i,
                    Doc.doc()
                            .addArray(
                                    "$ifNull",
                                    List.of(new BsonString("$" + key.paths().get(i)), BsonNull.VALUE)));
        }
        BsonDocument group = new BsonDocument(
                "$group",
                Doc.doc()
                        .add("_id", values)
                        .addAll(BsonDocument.parse("{n: {$sum: 1}, bytes: {$sum: {$bsonSize: '$$ROOT'}}}"))
                        .build());
        List<BsonDocument> stages = new ArrayList<>(List.of(group));
        if (sampleRate < 1) {
            stages.add(0, new BsonDocument("$match", new BsonDocument("$sampleRate", new BsonDouble(sampleRate))));
        }
        if (key.isRanged()) {
            stages.add(BsonDocument.parse("{$sort: {_id: 1}}"));
        }
        return stages;
    }

    /** Takes the results of {@link #pipeline}. */
    public KeyAnalysis read(DocumentStream groups) {
        for (BsonDocument group = groups.next(); group != null; group = groups.next()) {
            BsonDocument document = new BsonDocument();
            for (int i = 0; i < key.paths().size(); i++) {
                document = FieldPath.parse(key.paths().get(i))
                        .with(document, requireNonNull(group.getDocument("_id").get("v" + i)));
            }
            add(
                    document,
                    group.getNumber("n").longValue(),
                    group.getNumber("bytes").longValue());
        }
        return this;
    }

    private void add(BsonDocument document, long documents, long bytes) {
        sampled += documents;
        String shard;
        try {
            Token token = key.tokenOf(document);
            // A ranged key would be cut evenly, and its values come in order.
            int part = (int) (((double) sampled - (double) documents / 2) / expected * shards.size());
            shard = token.isRanged() ? shards.get(Math.min(part, shards.size() - 1)) : route.owner(token);
        } catch (OstracaException noValidKey) {
            invalid += documents;
            return;
        }
        distinct++;
        documentsByShard.merge(shard, documents, Long::sum);
        bytesByShard.merge(shard, bytes, Long::sum);
        largeValues += RawDocument.of(key.valueOf(document)).byteLength() > LARGE_VALUE_BYTES ? 1 : 0;
        if (commonest.add(new Value(document, documents)) && commonest.size() > LISTED_VALUES) {
            commonest.remove();
        }
    }

    /** The frequencies and the spread are those of the sample. */
    public Doc characteristics(Census census, Monotonicity monotonicity) {
        if (monotonicity.isMonotonic()) {
            warnings.add(
                    "It only grows or only falls, so all inserts would go to one shard: put a field with many values before it, or hash it");
        }

        long total = Census.sum(census.parts(), Tally::documents);
        List<Value> common =
                commonest.stream().sorted(commonest.comparator().reversed()).toList();
        warnOfValues(common);
        boolean unique = route.indexes().stream()
                        .anyMatch(index -> index.unique()
                                && index.partialFilter() == null
                                && key.paths().containsAll(index.keyPattern().keySet()))
                && distinct == sampled;
        return Doc.doc()
                .add(
                        "keyCharacteristics",
                        Doc.doc()
                                .addCount("numDocsTotal", total)
                                .addCount(
                                        "numOrphanDocs",
                                        census.parts().stream()
                                                .mapToLong(
                                                        part -> part.orphans().documents())
                                                .sum())
                                .addCount(
                                        "avgDocSizeBytes",
                                        Census.sum(census.parts(), Tally::bytes) / Math.max(1, total))
                                .addCount("numDocsSampled", sampled)
                                .add("isUnique", unique)
                                .addCount("numDistinctValues", distinct)
                                .addArray(
                                        "mostCommonValues",
                                        common.stream()
                                                .map(value -> Doc.doc()
                                                        .add("value", showsValues ? key.shown(value.document) : null)
                                                        .addCount("frequency", value.documents)
                                                        .build())
                                                .toList())
                                .add("monotonicity", monotonicity.toDocument())
                                .addCount("numValuesAbove2048Bytes", largeValues)
                                .addCount("numDocsWithInvalidValue", invalid))
                .addArray(
                        "spread",
                        documentsByShard.entrySet().stream()
                                .map(shard -> Doc.doc()
                                        .add("shard", shard.getKey())
                                        .addCount("documents", shard.getValue())
                                        .addCount("bytes", bytesByShard.getOrDefault(shard.getKey(), 0L))
                                        .build())
                                .toList());
    }

    private void warnOfValues(List<Value> common) {
        if (invalid > 0) {
            warnings.add(invalid
                    + " documents have an array, a regular expression or undefined there, so resharding would fail");
        }
        if (largeValues > 0) {
            warnings.add(largeValues + " values are larger than " + LARGE_VALUE_BYTES + " bytes");
        }
        if (sampled < PartitionStats.SIGNIFICANT) {
            return;
        }
        if (distinct < (long) VALUES_PER_SHARD * documentsByShard.size() && distinct < sampled) {
            warnings.add("It has only " + distinct + " values, too few to spread evenly");
        }
        common.stream()
                .filter(value -> value.documents >= PartitionStats.HOT_SHARE * sampled)
                .forEach(value ->
                        warnings.add((showsValues ? key.shown(value.document).toJson() : "One value") + " has "
                                + PartitionStats.percent((double) value.documents / sampled)
                                + " of the documents, and cannot be split"));
    }

    public Doc reads(Cluster cluster) {
        RecentQueries queries = new RecentQueries(
                route,
                PartitionStats.askEach(
                                cluster,
                                route,
                                new InsightRequest.ReportHeat(route.collection().id(), 0))
                        .values());
        RecentQueries.Routing routing = queries.under(key);
        if (queries.count() >= PartitionStats.SIGNIFICANT && routing.all() > routing.single()) {
            warnings.add(PartitionStats.percent(routing.all()) + " of the recent queries would ask every shard");
        }
        return Doc.doc()
                .add(
                        "readDistribution",
                        Doc.doc()
                                .add("sampleSize", Doc.doc().addCount("total", queries.count()))
                                .add("percentageOfSingleShardReads", 100 * routing.single())
                                .add("percentageOfMultiShardReads", 100 * routing.several())
                                .add("percentageOfScatterGatherReads", 100 * routing.all()));
    }

    /** Of the reports that have been made. */
    public List<String> warnings() {
        return warnings;
    }
}
