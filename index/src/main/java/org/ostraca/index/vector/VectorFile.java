package org.ostraca.index.vector;

import com.dynatrace.hash4j.hashing.Hashing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.vector.VectorField;

/**
 * Nodes in the order of their locators. The file has its version, dimensions, the initial of its similarity and its count, and the quantizer's
 * scale; all codes; the centre and all vectors; a hash table of the locators; where each record starts; and the records, each a fingerprint, the length of
 * the locator, the locator and the excerpt.
 */
final class VectorFile {
    /** At most what a node takes besides its elements, locator and excerpt. */
    static final int NODE_BYTES = 56;

    private static final int VERSION = 2;
    private static final int HEADER_BYTES = 24;
    private static final int LOCATOR_AT = Long.BYTES + Integer.BYTES;

    final Quantizer quantizer;
    final int size;
    private final ByteBuffer file;
    private final int dimensions;
    private final int words;
    private final LongBuffer codes;
    private final FloatBuffer vectors;
    private final int slotsAt;
    private final int startsAt;
    private final int recordsAt;
    private final byte[] first;
    private final byte[] last;

    private VectorFile(ByteBuffer file, VectorField field) {
        this.file = file;
        dimensions = field.dimensions();
        size = file.getInt(3 * Integer.BYTES);
        quantizer = new Quantizer(field.similarity(), new float[dimensions], file.getDouble(4 * Integer.BYTES));
        words = quantizer.words();
        int vectorsAt = HEADER_BYTES + size * words * Long.BYTES;
        slotsAt = vectorsAt + (size + 1) * dimensions * Float.BYTES;
        startsAt = slotsAt + slots(size) * Integer.BYTES;
        recordsAt = startsAt + (size + 1) * Integer.BYTES;
        codes = part(HEADER_BYTES, vectorsAt).asLongBuffer();
        vectors = part(vectorsAt, slotsAt).asFloatBuffer();
        vectors.get(0, quantizer.centre());
        first = locator(0);
        last = locator(size - 1);
    }

    private ByteBuffer part(int from, int to) {
        return file.slice(from, to - from).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Null if the file is not sound, or is not one of this field. */
    static @Nullable VectorFile read(VectorFolder folder, String name, VectorField field) throws IOException {
        ByteBuffer file = CheckedFile.read(folder, name);
        return file != null
                        && file.getInt(0) == VERSION
                        && file.getInt(Integer.BYTES) == field.dimensions()
                        && file.getInt(2 * Integer.BYTES)
                                == field.similarity().name().charAt(0)
                ? new VectorFile(file, field)
                : null;
    }

    /** The nodes are in order, and there is at least one. */
    static VectorFile write(VectorFolder folder, String name, VectorField field, List<VectorNode> nodes)
            throws IOException {
        Quantizer quantizer = Quantizer.fit(field.similarity(), nodes);
        int vectorBytes = field.dimensions() * Float.BYTES;
        ByteBuffer written = CheckedFile.write(folder, name, out -> {
            out.next(HEADER_BYTES)
                    .putInt(VERSION)
                    .putInt(field.dimensions())
                    .putInt(field.similarity().name().charAt(0))
                    .putInt(nodes.size())
                    .putDouble(quantizer.scale());
            int[] starts = new int[nodes.size() + 1];
            int[] slots = new int[slots(nodes.size())];
            for (int i = 0; i < nodes.size(); i++) {
                VectorNode node = nodes.get(i);
                out.next(quantizer.words() * Long.BYTES).asLongBuffer().put(quantizer.encode(node.vector()));
                starts[i + 1] = starts[i] + LOCATOR_AT + node.locator().length + node.excerpt().length;
                int slot = slotOf(node.locator(), slots.length);
                while (slots[slot] != 0) {
                    slot = (slot + 1) & (slots.length - 1);
                }
                slots[slot] = i + 1;
            }
            out.next(vectorBytes).asFloatBuffer().put(quantizer.centre());
            for (VectorNode node : nodes) {
                out.next(vectorBytes).asFloatBuffer().put(node.vector());
            }
            out.next(slots.length * Integer.BYTES).asIntBuffer().put(slots);
            out.next(starts.length * Integer.BYTES).asIntBuffer().put(starts);
            for (int i = 0; i < nodes.size(); i++) {
                VectorNode node = nodes.get(i);
                out.next(starts[i + 1] - starts[i])
                        .putLong(node.fingerprint())
                        .putInt(node.locator().length)
                        .put(node.locator())
                        .put(node.excerpt());
            }
        });
        return new VectorFile(written, field);
    }

    private static int slots(int nodes) {
        return 4 * Integer.highestOneBit(nodes);
    }

    private static int slotOf(byte[] locator, int slots) {
        return Hashing.xxh3_64().hashBytesToInt(locator) & (slots - 1);
    }

    /** The first node with this locator, or -1. */
    int find(byte[] locator) {
        if (Arrays.compareUnsigned(locator, first) < 0 || Arrays.compareUnsigned(locator, last) > 0) {
            return -1;
        }
        int slots = slots(size);
        for (int slot = slotOf(locator, slots); ; slot = (slot + 1) & (slots - 1)) {
            int node = file.getInt(slotsAt + slot * Integer.BYTES) - 1;
            if (node < 0 || compare(node, locator) == 0) {
                return node;
            }
        }
    }

    int bytes() {
        return file.limit();
    }

    long[] code(int node, long[] into) {
        codes.get(node * words, into);
        return into;
    }

    float[] vector(int node, float[] into) {
        vectors.get((node + 1) * dimensions, into);
        return into;
    }

    private int record(int node) {
        return recordsAt + file.getInt(startsAt + node * Integer.BYTES);
    }

    private int excerptAt(int record) {
        return record + LOCATOR_AT + file.getInt(record + Long.BYTES);
    }

    long fingerprint(int node) {
        return file.getLong(record(node));
    }

    byte[] locator(int node) {
        int record = record(node);
        return copy(record + LOCATOR_AT, excerptAt(record));
    }

    byte[] excerpt(int node) {
        return copy(excerptAt(record(node)), record(node + 1));
    }

    private byte[] copy(int from, int to) {
        byte[] bytes = new byte[to - from];
        file.get(from, bytes);
        return bytes;
    }

    VectorNode node(int node) {
        return new VectorNode(locator(node), fingerprint(node), vector(node, new float[dimensions]), excerpt(node));
    }

    /** The first node whose locator is not below this one, or the size. */
    int ceiling(byte[] locator) {
        if (Arrays.compareUnsigned(locator, first) <= 0) {
            return 0;
        }
        int low = Arrays.compareUnsigned(locator, last) > 0 ? size : 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (compare(middle, locator) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    int compare(int node, byte[] locator) {
        return Arrays.compareUnsigned(locator(node), locator);
    }
}
