package org.ostraca.index;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.vector.VectorField;

/**
 * An index whose entries only say which documents have vectors: the key is the position of a field in the definition, and
 * the value a fingerprint. So writes check vectors and log next to nothing, and each replica can tell what its graphs lack.
 */
record VectorMethod(VectorOptions options) implements IndexMethod {
    @Override
    public IndexKeys keys(BsonDocument document) {
        List<byte[]> keys = new ArrayList<>(1);
        for (int i = 0; i < options.fields().size(); i++) {
            if (options.fields().get(i).vectorOf(document) != null) {
                keys.add(new byte[] {(byte) i});
            }
        }
        return new IndexKeys(keys, 0);
    }

    @Override
    public byte[] payload(RawDocument document) {
        return ByteBuffer.allocate(Long.BYTES)
                .putLong(options.fingerprintOf(document))
                .array();
    }

    @Override
    public List<@Nullable BsonValue[]> tuples(BsonDocument document) {
        return List.of();
    }

    @Override
    public PathSet reads() {
        return PathSet.of(Stream.concat(
                        options.fields().stream().map(VectorField::path),
                        options.filtered().stream().map(FieldPath::of))
                .toList());
    }

    /** It serves no filter. */
    @Override
    public List<IndexMatch> match(MatchBuilder match) {
        match.add(KeyColumn.derived("vector", false, false, Bounds.ALL));
        return List.of(match.build(false));
    }
}
