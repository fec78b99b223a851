package org.ostraca.execution.operator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.expression.Expression;

/**
 * Finds a document's group by the bytes of its key, while there are few groups. That spares decoding the key and encoding
 * it for the table. The same bytes are the same value under every collation.
 */
final class FewGroups {
    private static final int SLOTS = 256;
    private static final int MAX_FIELD_BYTES = 64;

    private final byte[] name;
    private final byte[][] fields = new byte[SLOTS][];
    private final Accumulator[][] groups = new Accumulator[SLOTS][];
    private int missesLeft = 4 * SLOTS;

    private FewGroups(String name) {
        this.name = name.getBytes(UTF_8);
    }

    /** Null unless the key is a top-level field. */
    static @Nullable FewGroups of(Expression key) {
        FieldPath path = key.fieldPath();
        return path != null && path.size() == 1 ? new FewGroups(path.part(0)) : null;
    }

    /** Each miss uses up some of this, and hits earn it back. */
    boolean paysOff() {
        return missesLeft > 0;
    }

    Accumulator[] statesOf(RawDocument document, Function<BsonDocument, Accumulator[]> inTable) {
        int from = document.find(name);
        int to = from < 0 ? 0 : document.endOf(from);
        if (from < 0 || to - from > MAX_FIELD_BYTES) {
            missesLeft--;
            return inTable.apply(document);
        }
        byte[] bytes = document.array();
        int hash = 0;
        for (int at = from + name.length + 2; at < to; at++) {
            hash = (hash + bytes[at]) * 0x01000193;
        }
        int slot = (hash ^ hash >>> 15) & (SLOTS - 1);
        byte[] known = fields[slot];
        if (known != null && Arrays.equals(known, 0, known.length, bytes, from, to)) {
            missesLeft = Math.min(missesLeft + 1, 4 * SLOTS);
            return groups[slot];
        }
        missesLeft--;
        groups[slot] = inTable.apply(document);
        fields[slot] = Arrays.copyOfRange(bytes, from, to);
        return groups[slot];
    }
}
