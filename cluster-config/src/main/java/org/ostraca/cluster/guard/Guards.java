package org.ostraca.cluster.guard;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.index.IndexSpec;

/**
 * The unique indexes of a collection that no single shard can enforce. Each key of such an index has a guard: an entry
 * that names the key's document, placed by the hash of the key and written in one transaction with the document.
 */
public final class Guards {
    private static final int MAX_SHOWN_CHARACTERS = 1_000;

    private final CollectionDefinition collection;
    private final Collation collation;
    private final List<Index> indexes = new ArrayList<>();

    public record Index(long id, IndexSpec spec, boolean ready) {}

    public Guards(CollectionDefinition collection) {
        this.collection = collection;
        collation = collection.collation();
        if (collection.placement() instanceof ShardKey key) {
            if (key.globalId()) {
                indexes.add(new Index(Tally.ID_INDEX, IndexSpec.id(collation), true));
            }
            collection
                    .indexes()
                    .forEach(index ->
                            indexes.add(new Index(index.id(), CollectionDefinition.specOf(index), index.ready())));
            indexes.removeIf(index -> !index.spec.unique() || !spansShards(index.spec, key));
        }
    }

    /** Whether documents with one key in the index can lie in different logical shards. */
    public static boolean spansShards(IndexSpec index, Placement placement) {
        return placement instanceof ShardKey key
                && !(index.keyPattern().keySet().containsAll(key.paths())
                        && index.collation().isSimple());
    }

    public List<Index> indexes() {
        return indexes;
    }

    public boolean covers(long index) {
        return indexes.stream().anyMatch(guarded -> guarded.id == index);
    }

    /** The guards to remove and add when a document changes. Null is no document. */
    public List<Statement.Guard> changes(int statement, @Nullable RawDocument before, @Nullable RawDocument after) {
        if (indexes.isEmpty()) {
            return List.of();
        }
        RawDocument document = requireNonNull(after != null ? after : before);
        byte[] owner = collection
                .placement()
                .tokenOf(document)
                .followedBy(KeyEncoding.encode(requireNonNull(document.get("_id")), collation));
        List<Statement.Guard> changes = new ArrayList<>();
        for (Index index : indexes) {
            Set<byte[]> obsolete = storedKeys(index.spec, before);
            for (byte[] key :
                    after == null ? List.<byte[]>of() : index.spec.keys(after).keys()) {
                if (!obsolete.remove(key)) {
                    changes.add(
                            new Statement.Guard(statement, index.id, key, owner, index.spec.keyValue(document, key)));
                }
            }
            obsolete.forEach(key -> changes.add(new Statement.Guard(statement, index.id, key, owner, null)));
        }
        return changes;
    }

    /** The keys under which an index holds a stored document, if there is one. */
    public static Set<byte[]> storedKeys(IndexSpec index, @Nullable RawDocument stored) {
        Set<byte[]> keys = new TreeSet<>(Arrays::compareUnsigned);
        try {
            keys.addAll(stored == null ? List.of() : index.keys(stored).keys());
            return keys;
        } catch (OstracaException cannotBeIndexed) {
            // It was written before the build began, and so it has no entries. Changing it may save the build.
            return keys;
        }
    }

    public OstracaException duplicate(Statement.Guard guard) {
        IndexSpec spec = indexes.stream()
                .filter(index -> index.id == guard.index())
                .findFirst()
                .orElseThrow()
                .spec;
        return duplicate(collection.namespace(), spec, requireNonNull(guard.keyValue()));
    }

    /** Libraries parse this message, so it has MongoDB's form. */
    public static OstracaException duplicate(Namespace namespace, IndexSpec index, BsonDocument keyValue) {
        String text = KeyText.of(keyValue);
        return ErrorCode.DUPLICATE_KEY
                .error("E11000 duplicate key error collection: " + namespace + " index: " + index.name() + " dup key: "
                        + text.substring(0, Math.min(text.length(), MAX_SHOWN_CHARACTERS)))
                .with("keyPattern", index.keyPattern())
                .with("keyValue", keyValue);
    }
}
