package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.index.IndexSpec;
import org.ostraca.query.QueryContext;
import org.ostraca.query.projection.Projection;

/** Turns versions of source documents into a batch of changes to a global index. Sending it again is harmless. */
final class GlobalIndexChanges {
    private final CollectionDefinition index;
    private final @Nullable Projection projection;

    /** Only the last change of each version counts, so that the batch can be applied at one time. */
    private final Map<Token, JobRequest.Mirrored> changes = new LinkedHashMap<>();

    private final List<IndexSpec> indexes;
    private long bytes;
    private long skipped;

    GlobalIndexChanges(CollectionDefinition index) {
        this.index = index;
        indexes = index.indexSpecs();
        BsonDocument fields = requireNonNull(index.globalIndex()).projection();
        projection = fields == null ? null : Projection.forProject(fields, QueryContext.simple());
    }

    void add(RawDocument source, boolean remove) {
        Token token;
        try {
            token = index.placement().tokenOf(source);
        } catch (OstracaException noValidKey) {
            skipped += remove ? -1 : 1;
            return;
        }
        Token origin = Token.of(source.toBytes());
        RawDocument document = projection == null ? source : RawDocument.of(projection.apply(source));
        if (!indexes.stream().allMatch(spec -> spec.canHold(document))) {
            skipped += remove ? -1 : 1;
            return;
        }
        // A removal needs only what places the document.
        changes.put(
                origin,
                new JobRequest.Mirrored(
                        token,
                        remove ? RawDocument.of(new BsonDocument("_id", document.get("_id"))) : document,
                        origin,
                        remove));
        bytes += document.byteLength();
    }

    boolean isEmpty() {
        return changes.isEmpty();
    }

    long bytes() {
        return bytes;
    }

    /** How many more documents of the source are left out than before. */
    long skipped() {
        return skipped;
    }

    CompletableFuture<?> send(CatalogLeader catalogLeader) {
        Topology topology = catalogLeader.catalog.topology();
        JobRequest.Epoch epoch = catalogLeader.nextEpoch();
        return Futures.all(changes.values().stream()
                .collect(Collectors.groupingBy(change -> topology.owner(index, change.token())))
                .entrySet()
                .stream()
                .map(shard -> catalogLeader.groups.call(
                        shard.getKey(), new JobRequest.Mirror(epoch, index.id(), shard.getValue())))
                .toList());
    }
}
