package org.ostraca.index;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyDecoding;
import org.ostraca.query.value.PathSet;

/**
 * What the keys of an ordered index lose of a document, which its entries carry so that they can stand in for it. For
 * each field, and for {@code _id}, there are two bytes: its position in the key and a code. The pairs are in the order
 * that the fields have in the document. Any values that keys cannot give back follow as one BSON document.
 */
public final class TypeBits {
    static final TypeBits NONE = new TypeBits(List.of(), List.of(), Collation.SIMPLE);

    private static final FieldPath ID = FieldPath.of("_id");
    private static final int MAX_LITERAL_BYTES = 128;

    /** Codes other than these are the BSON type of a value that its key gives back. */
    private static final int LITERAL = 0x20;

    private static final int UNKNOWN = 0x21;

    /** Plus the number of parts of the path that are there, as documents. */
    private static final int MISSING = 0x40;

    private static final int MAX_DEPTH = 0x20;

    private final List<KeyField> fields;

    /** Those of the fields, and then {@code _id} if it comes from the locator. */
    private final List<FieldPath> paths;

    private final Collation collation;

    private TypeBits(List<KeyField> fields, List<FieldPath> paths, Collation collation) {
        this.fields = fields;
        this.paths = paths;
        this.collation = collation;
    }

    static TypeBits of(KeyFormat format) {
        List<FieldPath> paths = new ArrayList<>(format.paths());
        if (paths.stream().noneMatch(path -> path.startsWith(ID))) {
            paths.add(ID);
        }
        boolean fit = paths.stream()
                .allMatch(path -> path.size() <= MAX_DEPTH
                        && paths.stream().filter(path::startsWith).count() == 1);
        return fit ? new TypeBits(format.fields(), paths, format.collation()) : NONE;
    }

    /** The bytes for each of the document's entries. */
    public byte[] of(RawDocument document) {
        long[] pairs = new long[paths.size()];
        BsonDocument literals = null;
        boolean hasArrays = false;
        for (int i = 0; i < pairs.length; i++) {
            FieldPath path = paths.get(i);
            BsonValue value = document;
            long place = 0;
            int depth = 0;
            while (depth < path.size() && value instanceof RawDocument parent) {
                place = depth == 0 ? 0 : parent.offset();
                int element = parent.find(path.part(depth));
                value = element < 0 ? null : parent.valueAt(element);
                if (value instanceof RawDocument || (value != null && depth == path.size() - 1)) {
                    place = element;
                }
                depth++;
            }
            hasArrays |= value instanceof BsonArray;
            int code = value instanceof BsonArray
                    ? UNKNOWN
                    : value == null || depth < path.size() ? MISSING + depth - 1 : codeOf(value, i);
            if (code == LITERAL) {
                literals = (literals == null ? new BsonDocument() : literals).append(Integer.toString(i), value);
            }
            pairs[i] = place << Short.SIZE | (long) i << Byte.SIZE | code;
        }
        Arrays.sort(pairs);
        // An array gives many entries, which would each repeat the values.
        byte[] tail = literals == null
                ? new byte[0]
                : RawDocument.of(hasArrays ? RawDocument.EMPTY : literals).toBytes();
        ByteBuffer bits = ByteBuffer.allocate(pairs.length * Short.BYTES + tail.length);
        for (long pair : pairs) {
            bits.putShort((short) pair);
        }
        return bits.put(tail).array();
    }

    /** Whether a string in the locator can be decoded is for the reader to say, who knows the collection's collation. */
    private int codeOf(BsonValue value, int position) {
        boolean inLocator = position == fields.size();
        if (KeyDecoding.isLossless(value, inLocator ? Collation.SIMPLE : collation)) {
            return value.getBsonType().getValue() & 0xFF;
        }
        return inLocator || RawDocument.of(new BsonDocument("", value)).byteLength() > MAX_LITERAL_BYTES
                ? UNKNOWN
                : LITERAL;
    }

    boolean covers(PathSet wanted, AvailableIndex index) {
        for (FieldPath path : wanted.paths()) {
            int position = holderOf(path);
            if (position < 0 || (position < fields.size() ? index.isMultikey(position) : index.idCollation() == null)) {
                return false;
            }
        }
        return true;
    }

    private int holderOf(FieldPath path) {
        for (int i = 0; i < paths.size(); i++) {
            if (path.startsWith(paths.get(i))) {
                return i;
            }
        }
        return -1;
    }

    /** Reads paths that the index covers. */
    public Reader reader(PathSet wanted, AvailableIndex index) {
        long positions = 0;
        for (FieldPath path : wanted.paths()) {
            positions |= 1L << holderOf(path);
        }
        return new Reader(positions, Collation.SIMPLE.equals(index.idCollation()));
    }

    /** Makes documents of some of the fields. One thread at a time. */
    public final class Reader {
        private final long wanted;
        private final boolean simpleId;
        private final int[] starts = new int[fields.size() + 1];

        private Reader(long wanted, boolean simpleId) {
            this.wanted = wanted;
            this.simpleId = simpleId;
        }

        /**
         * What the entry's document has at the wanted paths, or null if only the document can tell.
         *
         * @param offset where the index's key starts in the entry's
         * @param idAt where the locator's {@code _id} starts there
         * @param bits which start at {@code from}
         */
        public @Nullable BsonDocument read(byte[] key, int offset, int idAt, byte[] bits, int from) {
            starts[0] = offset;
            for (int i = 1; i < fields.size() && wanted >> i != 0; i++) {
                starts[i] =
                        KeyDecoding.end(key, starts[i - 1], fields.get(i - 1).descending());
            }
            starts[fields.size()] = idAt;
            int end = from + paths.size() * Short.BYTES;
            BsonDocument document = new BsonDocument();
            for (int at = from; at < end; at += Short.BYTES) {
                int position = bits[at];
                int code = bits[at + 1] & 0xFF;
                if ((wanted >> position & 1) == 0) {
                    continue;
                }
                FieldPath path = paths.get(position);
                if (code >= MISSING && code < MISSING + MAX_DEPTH) {
                    parentOf(document, path, code - MISSING);
                    continue;
                }
                BsonValue value = code == LITERAL
                        ? new RawDocument(bits, end).get(Integer.toString(position))
                        : decode(key, position, code);
                if (value == null) {
                    return null;
                }
                parentOf(document, path, path.size() - 1).put(path.part(path.size() - 1), value);
            }
            return document;
        }

        private @Nullable BsonValue decode(byte[] key, int position, int code) {
            boolean inLocator = position == fields.size();
            if (code == UNKNOWN || (inLocator && !simpleId && code == BsonType.STRING.getValue())) {
                return null;
            }
            boolean inverted = !inLocator && fields.get(position).descending();
            return KeyDecoding.decode(key, starts[position], inverted, BsonType.findByValue(code));
        }
    }

    /** The document at the first parts of the path, made where it is not there yet. */
    private static BsonDocument parentOf(BsonDocument root, FieldPath path, int depth) {
        BsonDocument parent = root;
        for (int i = 0; i < depth; i++) {
            parent = parent.computeIfAbsent(path.part(i), name -> new BsonDocument())
                    .asDocument();
        }
        return parent;
    }
}
