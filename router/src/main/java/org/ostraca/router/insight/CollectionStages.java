package org.ostraca.router.insight;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.index.IndexSpec;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.routing.Cluster;

/** {@code $collStats} and {@code $indexStats}: one report for each shard of a collection. */
record CollectionStages(Cluster cluster, Namespace namespace) {
    private static final Coded STATS_NOT_A_DOCUMENT = () -> 5447000;
    private static final Coded NOT_EMPTY = () -> 31170;
    private static final Coded INDEX_STATS_NOT_EMPTY = () -> 28803;

    private static final Fields STORAGE = Fields.of(Field.positive("scale")).andAnyOther();
    private static final Fields LATENCY = Fields.of(Field.bool("histograms").notNull());
    private static final Fields COLLECTION_STATS = Fields.of(
            Field.document("storageStats").holding(STORAGE),
            Field.document("latencyStats").holding(LATENCY),
            empty("count"),
            empty("queryExecStats"));

    private static Field empty(String name) {
        return Field.document(name).where((path, value) -> {
            if (!value.asDocument().isEmpty()) {
                throw NOT_EMPTY.error("'" + path + "' takes no options: write {}");
            }
        });
    }

    List<BsonDocument> collectionStats(BsonValue spec) {
        if (!(spec instanceof BsonDocument options)) {
            throw STATS_NOT_A_DOCUMENT.error("$collStats takes a document");
        }
        Arguments arguments = COLLECTION_STATS.check("$collStats", options);
        boolean aboutData = Stream.of("storageStats", "count", "queryExecStats").anyMatch(arguments::has);
        if (!aboutData
                && cluster.env()
                        .await(cluster.lookup(namespace))
                        .filter(route -> route.collection().kind().isStored())
                        .isEmpty()) {
            return List.of(Doc.doc()
                    .add("ns", namespace.toString())
                    .add("localTime", new BsonDateTime(cluster.env().hostMillis()))
                    .build());
        }
        Census census = Census.ofCollection(cluster, namespace);
        return census.parts().stream()
                .map(part -> collectionStats(census, part, arguments))
                .toList();
    }

    private BsonDocument collectionStats(Census census, Census.Part part, Arguments arguments) {
        Doc report = Doc.doc()
                .add("ns", namespace.toString())
                .add("shard", part.shard())
                .add("host", census.topology().group(part.shard()).host())
                .add("localTime", new BsonDateTime(cluster.env().hostMillis()));
        if (arguments.has("latencyStats")) {
            boolean histograms = LATENCY.check("latencyStats", arguments.documentOrEmpty("latencyStats"))
                    .flag("histograms");
            ReadRequest.Usage usage = usage(part.shard(), part.collection());
            report.add(
                    "latencyStats",
                    Doc.doc()
                            .add("reads", latency(usage.reads(), histograms))
                            .add("writes", latency(usage.writes(), histograms)));
        }
        if (arguments.has("storageStats")) {
            report.add(
                    "storageStats",
                    SizeReports.collection(
                            List.of(part),
                            STORAGE.check("storageStats", arguments.documentOrEmpty("storageStats"))
                                    .number("scale", 1)));
        }
        if (arguments.has("count")) {
            report.addCount("count", part.tally().documents());
        }
        if (arguments.has("queryExecStats")) {
            long scans = usage(part.shard(), part.collection()).collectionScans();
            report.add(
                    "queryExecStats",
                    Doc.doc()
                            .add(
                                    "collectionScans",
                                    Doc.doc().add("total", scans).add("nonTailable", scans)));
        }
        return report.build();
    }

    private static Doc latency(ReadRequest.Latency latency, boolean withHistogram) {
        List<Long> counts = latency.histogram();
        BsonArray histogram = new BsonArray(IntStream.range(0, counts.size())
                .filter(bin -> counts.get(bin) > 0)
                .mapToObj(bin -> Doc.doc()
                        .add("micros", 1L << bin)
                        .add("count", (long) counts.get(bin))
                        .build())
                .toList());
        return Doc.doc()
                .add("histogram", withHistogram ? histogram : null)
                .add("latency", latency.micros())
                .add("ops", counts.stream().mapToLong(Long::longValue).sum());
    }

    List<BsonDocument> indexStats(BsonValue spec) {
        if (!spec.equals(RawDocument.EMPTY)) {
            throw INDEX_STATS_NOT_EMPTY.error("$indexStats takes no options: write {}");
        }
        List<BsonDocument> reports = new ArrayList<>();
        cluster.env()
                .await(cluster.lookup(namespace))
                .ifPresent(route -> route.owners().keySet().forEach(shard -> {
                    ReadRequest.Usage usage = usage(shard, route.collection());
                    for (IndexSpec index : route.indexes()) {
                        long operations = usage.indexes().stream()
                                .filter(used -> used.name().equals(index.name()))
                                .mapToLong(ReadRequest.IndexUsage::operations)
                                .sum();
                        reports.add(Doc.doc()
                                .add("name", index.name())
                                .add("key", index.keyPattern())
                                .add("host", route.topology().group(shard).host())
                                .add(
                                        "accesses",
                                        Doc.doc()
                                                .add("ops", operations)
                                                .add("since", new BsonDateTime(usage.sinceMillis())))
                                .add("shard", route.collection().isSharded() ? new BsonString(shard) : null)
                                .add("spec", index.toDocument())
                                .build());
                    }
                }));
        return reports;
    }

    private ReadRequest.Usage usage(String shard, CollectionDefinition collection) {
        return cluster.env().await(cluster.ask(shard, new ReadRequest.ReportUsage(collection.id())));
    }
}
