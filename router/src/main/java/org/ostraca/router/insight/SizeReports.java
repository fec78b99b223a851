package org.ostraca.router.insight;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;

/** A census in the shapes of MongoDB's statistics. */
public final class SizeReports {
    private SizeReports() {}

    /** The fields of {@code collStats} for some parts of one collection. */
    public static Doc collection(List<Census.Part> parts, long scale) {
        long count = Census.sum(parts, Tally::documents);
        long bytes = Census.sum(parts, Tally::bytes);
        CollectionDefinition collection = parts.get(0).collection();
        Doc indexSizes = Doc.doc();
        if (collection.kind().hasIdIndex()) {
            indexSizes.addCount(
                    "_id_", Census.sum(parts, tally -> tally.of(Tally.ID_INDEX).bytes()) / scale);
        }
        collection.indexes().stream()
                .filter(IndexDefinition::ready)
                .forEach(index -> indexSizes.addCount(
                        index.name(),
                        Census.sum(parts, tally -> tally.of(index.id()).bytes()) / scale));
        return Doc.doc()
                .addCount("size", bytes / scale)
                .addCount("count", count)
                .addCount("avgObjSize", count == 0 ? 0 : bytes / count)
                .addCount(
                        "numOrphanDocs",
                        parts.stream()
                                .mapToLong(part -> part.orphans().documents())
                                .sum())
                .addCount("storageSize", Census.storedBytes(parts) / scale)
                .addAll(cap(collection, scale))
                .add(
                        "timeseries",
                        collection.kind() instanceof TimeSeries
                                ? Doc.doc()
                                        .add(
                                                "bucketsNs",
                                                collection.namespace().buckets().toString())
                                        .build()
                                : null)
                .addCount("nindexes", parts.get(0).indexCount())
                .addCount("totalIndexSize", Census.sum(parts, Tally::indexBytes) / scale)
                .add("indexSizes", indexSizes)
                .addCount("totalSize", Census.totalBytes(parts) / scale)
                .addCount("scaleFactor", scale);
    }

    /** The fields of {@code dbStats} for some parts of one database. A collection in several parts counts once. */
    public static Doc database(
            String name, List<Census.Part> parts, int views, Collection<ReadRequest.Sizes> disks, long scale) {
        Map<Long, Long> indexCounts = new HashMap<>();
        parts.forEach(part -> indexCounts.put(part.collection().id(), part.indexCount()));
        long count = Census.sum(parts, Tally::documents);
        long bytes = Census.sum(parts, Tally::bytes);
        return Doc.doc()
                .add("db", name)
                .addCount("collections", indexCounts.size())
                .add("views", views)
                .addCount("objects", count)
                .add("avgObjSize", count == 0 ? 0.0 : (double) bytes / count)
                .addCount("dataSize", bytes / scale)
                .addCount("storageSize", Census.storedBytes(parts) / scale)
                .addCount(
                        "indexes",
                        indexCounts.values().stream().mapToLong(Long::longValue).sum())
                .addCount("indexSize", Census.sum(parts, Tally::indexBytes) / scale)
                .addCount("totalSize", Census.totalBytes(parts) / scale)
                .addCount("scaleFactor", scale)
                .addCount(
                        "fsUsedSize",
                        disks.stream()
                                        .mapToLong(ReadRequest.Sizes::diskUsedBytes)
                                        .sum()
                                / scale)
                .addCount(
                        "fsTotalSize",
                        disks.stream()
                                        .mapToLong(ReadRequest.Sizes::diskTotalBytes)
                                        .sum()
                                / scale);
    }

    private static BsonDocument cap(CollectionDefinition collection, long scale) {
        return (collection.kind() instanceof CollectionKind.Capped capped
                        ? Doc.doc()
                                .add("capped", true)
                                .addCount("max", capped.maxDocuments())
                                .addCount("maxSize", capped.maxBytes() / scale)
                        : Doc.doc().add("capped", false))
                .build();
    }
}
