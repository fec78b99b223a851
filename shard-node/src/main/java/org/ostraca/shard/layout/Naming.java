package org.ostraca.shard.layout;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Records;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** What the events of a collection say about it, from some time on. It outlives the collection in the change log. A global index's are hidden. Format 1 has no UUID.
 *
 * @param identity the fields that a {@code documentKey} has beside the shard key and {@code _id} */
public record Naming(
        Namespace namespace,
        Placement placement,
        boolean hidden,
        @Nullable UUID uuid,
        List<String> identity) {
    public static Naming of(CollectionDefinition collection) {
        return new Naming(
                collection.namespace(),
                collection.placement(),
                collection.globalIndex() != null,
                collection.uuid(),
                collection.kind() instanceof TimeSeries series ? series.orderFields() : List.of());
    }

    /** A collection's namings, by the time from which each holds. */
    public static NavigableMap<Long, Naming> historyOf(VersionedStore store, long collection) {
        NavigableMap<Long, Naming> found = new TreeMap<>(Timestamps.ORDER);
        try (EngineCursor stored =
                store.scanPlain(Keys.naming(collection, 0), Keys.naming(collection, Timestamps.LAST))) {
            while (stored.next()) {
                found.put(
                        ByteBuffer.wrap(stored.key()).getLong(1 + Long.BYTES),
                        Records.fromBytes(stored.value(), Naming.class));
            }
        }
        return found;
    }
}
