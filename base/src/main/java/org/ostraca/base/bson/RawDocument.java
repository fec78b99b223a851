package org.ostraca.base.bson;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * An immutable document that is a view of well-formed bytes. Looking up a field decodes that field alone, and nested
 * documents are views of the same bytes. The driver's {@code RawBsonDocument} builds a reader and decodes every name
 * on each lookup, which is too slow for scans.
 */
public final class RawDocument extends BsonDocument {
    private static final long serialVersionUID = 1;

    public static final RawDocument EMPTY = new RawDocument(new byte[] {5, 0, 0, 0, 0}, 0);

    private static final int SMALL_BYTES = 1024;

    // What the heap spends on a decoded value, on a nested view or list, and on a map's entry with its name.
    private static final int SCALAR_BYTES = 32;
    private static final int VIEW_BYTES = 104;
    private static final int FIELD_BYTES = 96;

    private final byte[] bytes;
    private final int offset;

    /** Views the document that starts at {@code offset}. The caller never changes the bytes again. */
    public RawDocument(byte[] bytes, int offset) {
        this.bytes = bytes;
        this.offset = offset;
    }

    /** The document itself if it is raw already, otherwise its encoding. */
    public static RawDocument of(BsonDocument document) {
        return document instanceof RawDocument raw ? raw : new RawDocument(BsonOutput.encode(document), 0);
    }

    /** The backing array, which may hold more than this document. */
    public byte[] array() {
        return bytes;
    }

    public int offset() {
        return offset;
    }

    public int byteLength() {
        return RawElements.int32(bytes, offset);
    }

    /** Exactly this document's bytes, shared where possible: do not change them. */
    public byte[] toBytes() {
        int length = byteLength();
        return length == bytes.length ? bytes : Arrays.copyOfRange(bytes, offset, offset + length);
    }

    /** Whether both are the same to the byte, field order and numeric types included. */
    public boolean sameBytes(RawDocument other) {
        return Arrays.equals(
                bytes, offset, offset + byteLength(), other.bytes, other.offset, other.offset + other.byteLength());
    }

    @Override
    public @Nullable BsonValue get(Object name) {
        int element = find((String) name);
        return element < 0 ? null : valueAt(element);
    }

    /** The same for a name in UTF-8. */
    public @Nullable BsonValue field(byte[] name) {
        int element = find(name);
        return element < 0 ? null : RawElements.value(bytes, bytes[element], element + name.length + 2);
    }

    /** Like {@link #find(String)}. Scans call it for each document, so it compares a name as it walks over it. */
    public int find(byte[] name) {
        byte[] all = bytes;
        int at = offset + Integer.BYTES;
        for (byte type = all[at++]; type != 0; type = all[at++]) {
            int same = 0;
            while (same < name.length && all[at] != 0 && all[at] == name[same]) {
                same++;
                at++;
            }
            if (same == name.length && all[at] == 0) {
                return at - same - 1;
            }
            while (all[at] != 0) {
                at++;
            }
            at += 1 + RawElements.valueLength(all, type, at + 1);
        }
        return -1;
    }

    /** The value of a field that {@link #find} has found. */
    public BsonValue valueAt(int element) {
        return RawElements.value(bytes, bytes[element], RawElements.valueStart(bytes, element));
    }

    @Override
    public boolean containsKey(Object name) {
        return find((String) name) >= 0;
    }

    /** Whether a top-level field has this type. */
    public boolean hasFieldOfType(BsonType type) {
        int element = offset + Integer.BYTES;
        while (bytes[element] != 0 && bytes[element] != (byte) type.getValue()) {
            int value = RawElements.valueStart(bytes, element);
            element = value + RawElements.valueLength(bytes, bytes[element], value);
        }
        return bytes[element] != 0;
    }

    /** Where in {@link #array} the field starts, or -1. Fields and their own fields lie there in their order. */
    public int find(String name) {

        int element = offset + Integer.BYTES;
        while (bytes[element] != 0) {
            int value = RawElements.valueStart(bytes, element);
            if (RawElements.isNamed(bytes, element, value, name)) {
                return element;
            }
            element = value + RawElements.valueLength(bytes, bytes[element], value);
        }
        return -1;
    }

    /** About what the objects take that reading the top-level fields of these names can make. */
    public long decodedBytes(Predicate<String> read) {
        long total = 0;
        int element = offset + Integer.BYTES;
        while (bytes[element] != 0) {
            int value = RawElements.valueStart(bytes, element);
            if (read.test(RawElements.name(bytes, element, value))) {
                total += FIELD_BYTES + decodedBytes(bytes[element], value);
            }
            element = value + RawElements.valueLength(bytes, bytes[element], value);
        }
        return total;
    }

    private long decodedBytes(byte type, int at) {
        int length = RawElements.valueLength(bytes, type, at);
        boolean document = type == BsonType.DOCUMENT.getValue();
        if (!document && type != BsonType.ARRAY.getValue()) {
            return (type == BsonType.STRING.getValue() ? 2L : 1L) * SCALAR_BYTES + length;
        }
        long total = VIEW_BYTES;
        // A small document is unpacked only for a moment.
        int element = at + Integer.BYTES;
        while ((!document || length > SMALL_BYTES) && bytes[element] != 0) {
            int value = RawElements.valueStart(bytes, element);
            total += (document ? FIELD_BYTES : 0) + decodedBytes(bytes[element], value);
            element = value + RawElements.valueLength(bytes, bytes[element], value);
        }
        return total;
    }

    /** The bytes of a document with only these top-level fields, in the order that they have here. */
    public byte[] excerpt(List<String> names) {
        int[] bounds = new int[2 * names.size()];
        int found = 0;
        int length = Integer.BYTES + 1;
        for (int element = offset + Integer.BYTES; bytes[element] != 0; ) {
            int value = RawElements.valueStart(bytes, element);
            int end = value + RawElements.valueLength(bytes, bytes[element], value);
            for (int i = 0; i < names.size(); i++) {
                if (RawElements.isNamed(bytes, element, value, names.get(i))) {
                    // A name may occur twice.
                    bounds = found < bounds.length ? bounds : Arrays.copyOf(bounds, 2 * found);
                    bounds[found++] = element;
                    bounds[found++] = end;
                    length += end - element;
                }
            }
            element = end;
        }
        ByteBuffer excerpt =
                ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN).putInt(length);
        for (int i = 0; i < found; i += 2) {
            excerpt.put(bytes, bounds[i], bounds[i + 1] - bounds[i]);
        }
        return excerpt.array();
    }

    /** Holds for the name of each top-level field that the other has with other bytes, at another place or not at all. */
    public Predicate<String> differsFrom(RawDocument other) {
        Set<String> names = new HashSet<>();
        int own = offset + Integer.BYTES;
        int others = other.offset + Integer.BYTES;
        while (bytes[own] != 0 || other.bytes[others] != 0) {
            int ownEnd = endOf(own);
            int othersEnd = other.endOf(others);
            if (!Arrays.equals(bytes, own, ownEnd, other.bytes, others, othersEnd)) {
                addName(own, names);
                other.addName(others, names);
            }
            own = ownEnd;
            others = othersEnd;
        }
        return names::contains;
    }

    /** Where the field that starts here ends. Past the last one it stays where it is. */
    public int endOf(int element) {
        if (bytes[element] == 0) {
            return element;
        }
        int value = RawElements.valueStart(bytes, element);
        return value + RawElements.valueLength(bytes, bytes[element], value);
    }

    /** The length of the element that starts here, if it is well-formed. */
    public static int elementLength(byte[] bytes, int element) {
        return new RawDocument(bytes, 0).endOf(element) - element;
    }

    private void addName(int element, Set<String> names) {
        if (bytes[element] != 0) {
            names.add(RawElements.name(bytes, element, RawElements.valueStart(bytes, element)));
        }
    }

    /** A mutable copy of the top level. Nested documents stay raw. */
    public BsonDocument unpack() {
        return unpack(name -> true);
    }

    /** The same with only some of the fields. */
    public BsonDocument unpack(Predicate<String> wanted) {
        BsonDocument fields = new BsonDocument();
        int element = offset + Integer.BYTES;
        while (bytes[element] != 0) {
            int value = RawElements.valueStart(bytes, element);
            String name = RawElements.name(bytes, element, value);
            if (wanted.test(name)) {
                fields.putIfAbsent(name, RawElements.value(bytes, bytes[element], value));
            }
            element = value + RawElements.valueLength(bytes, bytes[element], value);
        }
        return fields;
    }

    @Override
    public boolean isEmpty() {
        return bytes[offset + Integer.BYTES] == 0;
    }

    @Override
    public String getFirstKey() {
        if (isEmpty()) {
            throw new NoSuchElementException();
        }
        int element = offset + Integer.BYTES;
        return RawElements.name(bytes, element, RawElements.valueStart(bytes, element));
    }

    @Override
    public int size() {
        return unpack().size();
    }

    @Override
    public Set<Map.Entry<String, BsonValue>> entrySet() {
        return unpack().entrySet();
    }

    @Override
    public Set<String> keySet() {
        return unpack().keySet();
    }

    @Override
    public Collection<BsonValue> values() {
        return unpack().values();
    }

    @Override
    public boolean containsValue(Object value) {
        return unpack().containsValue(value);
    }

    /** A deep, mutable copy. */
    @Override
    public BsonDocument clone() {
        return unpack().clone();
    }

    @Override
    public BsonValue put(String name, BsonValue value) {
        throw immutable();
    }

    @Override
    public BsonValue remove(Object name) {
        throw immutable();
    }

    @Override
    public void clear() {
        throw immutable();
    }

    private static UnsupportedOperationException immutable() {
        return new UnsupportedOperationException("A raw document is immutable: unpack it first");
    }
}
