package org.ostraca.query.update;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Values;

/**
 * The {@link Delta} between two versions of a document, for an update that names no paths, such as a pipeline.
 *
 * <p>MongoDB describes a value by its parts only if that takes fewer bytes in its oplog than the value does, so this
 * counts those bytes.
 */
final class Difference {
    private static final int EMPTY_DOCUMENT_BYTES = 5;
    private static final int FIELD_BYTES = 2;
    private static final int SECTION_BYTES = EMPTY_DOCUMENT_BYTES + FIELD_BYTES + 1;
    private static final int ARRAY_HEADER_BYTES = 4;
    private static final int NEW_LENGTH_BYTES = 7;
    private static final int ENTRY_HEADER_BYTES = 15;

    private enum Section {
        UPDATES,
        INSERTS,
        DELETES
    }

    private final BsonDocument tree = new BsonDocument();
    private final Set<Section> sections = EnumSet.noneOf(Section.class);
    private long bytes = EMPTY_DOCUMENT_BYTES;

    private Difference() {}

    /** Fields that keep their order are compared. The others are removed and added again. */
    static Difference between(BsonDocument before, BsonDocument after) {
        Difference difference = new Difference();
        List<Map.Entry<String, BsonValue>> fields = List.copyOf(after.entrySet());
        List<String> passed = new ArrayList<>();
        int next = 0;
        for (Map.Entry<String, BsonValue> old : before.entrySet()) {
            if (next == fields.size()) {
                difference.remove(old.getKey());
            } else if (old.getKey().equals(fields.get(next).getKey())) {
                difference.compareField(
                        old.getKey(), old.getValue(), fields.get(next++).getValue());
            } else {
                passed.add(old.getKey());
            }
        }
        for (Map.Entry<String, BsonValue> field : fields.subList(next, fields.size())) {
            difference.add(Section.INSERTS, field.getKey(), Delta.Mark.ADDED, bytesOf(field.getValue()));
        }
        passed.removeIf(difference.tree::containsKey);
        passed.sort(Collation.SIMPLE::compare);
        passed.forEach(difference::remove);
        return difference;
    }

    private static Difference between(BsonArray before, BsonArray after) {
        Difference difference = new Difference();
        difference.bytes += ARRAY_HEADER_BYTES + (after.size() < before.size() ? NEW_LENGTH_BYTES : 0);
        for (int i = 0; i < after.size(); i++) {
            BsonValue old = i < before.size() ? before.get(i) : null;
            if (!Values.identical(old, after.get(i))) {
                Difference inner = inside(old, after.get(i));
                difference.put(
                        Integer.toString(i),
                        inner == null ? Delta.Mark.WRITTEN.stored() : inner.tree,
                        1 + (inner == null ? bytesOf(after.get(i)) : inner.bytes));
            }
        }
        return difference;
    }

    BsonDocument tree() {
        return tree;
    }

    /** Whether MongoDB reports an update, and not a replacement. */
    boolean isSmallerThan(RawDocument after) {
        return ENTRY_HEADER_BYTES + bytes < after.byteLength();
    }

    private void compareField(String name, BsonValue before, BsonValue after) {
        if (Values.identical(before, after)) {
            return;
        }
        Difference inner = inside(before, after);
        if (inner == null) {
            add(Section.UPDATES, name, Delta.Mark.WRITTEN, bytesOf(after));
        } else {
            put(name, inner.tree, 1 + inner.bytes);
        }
    }

    /** Null if the new value is better given whole. */
    private static @Nullable Difference inside(@Nullable BsonValue before, BsonValue after) {
        Difference inner = null;
        if (before instanceof BsonDocument old && after instanceof BsonDocument next) {
            inner = between(old, next);
        } else if (before instanceof BsonArray old && after instanceof BsonArray next) {
            inner = between(old, next);
        }
        return inner != null && inner.bytes < bytesOf(after) ? inner : null;
    }

    private void remove(String name) {
        add(Section.DELETES, name, Delta.Mark.WRITTEN, 1);
    }

    private void add(Section section, String name, Delta.Mark mark, long valueBytes) {
        put(name, mark.stored(), valueBytes + (sections.add(section) ? SECTION_BYTES : 0));
    }

    private void put(String name, BsonValue node, long moreBytes) {
        tree.put(name, node);
        bytes += FIELD_BYTES + name.getBytes(UTF_8).length + moreBytes;
    }

    private static long bytesOf(BsonValue value) {
        return value instanceof RawDocument raw
                ? raw.byteLength()
                : RawDocument.of(new BsonDocument("", value)).byteLength() - EMPTY_DOCUMENT_BYTES - FIELD_BYTES;
    }
}
