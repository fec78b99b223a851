package org.ostraca.storage.engine.packed;

import java.io.ByteArrayOutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.SortedKeys;

/**
 * Some entries of one run, as columns. Immutable.
 *
 * <pre>
 * 1                  the format
 * 16 bytes           how the first key ends; the last is the pack's own key
 * count, shapes      and the length of the shapes
 * the shapes         each after its 4-byte length, deflated together
 * columns            each entry's shape; both numbers of its key; its timestamp less the second of those
 * more columns       those of the shapes. One of doubles starts with the decimal places that make them whole, or -1
 * </pre>
 */
final class Pack {
    /** The end of a key, in which those of a run differ. */
    static final int TAIL_BYTES = 2 * Long.BYTES;

    private static final byte FORMAT = 1;
    private static final double[] POWERS = {1, 10, 100, 1_000, 10_000, 100_000, 1_000_000};
    private static final int AS_BITS = -1;
    private static final VarHandle BIG_INT64 = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final byte[] lastKey;
    private final Shape[] shapes;
    private final long[] shapeOf;
    private final long[] highs;
    private final long[] lows;
    private final long[] delays;
    private final long[][] columns;

    /** For each entry, where in their columns its numbers are. Null if all have one shape, and so lie in a row. */
    private final int @Nullable [][] positions;

    /** A key and its value. */
    record Row(byte[] key, byte[] value) {}

    Pack(byte[] lastKey, byte[] stored) {
        if (stored[0] != FORMAT) {
            throw new EngineException("The store has packs that only a newer Ostraca can read");
        }
        this.lastKey = lastKey;
        ByteBuffer in = ByteBuffer.wrap(stored).position(1 + TAIL_BYTES);
        int count = (int) Frames.readNumber(in);
        shapes = readShapes(in);
        shapeOf = Frames.read(in, count);
        highs = Frames.read(in, count);
        lows = Frames.read(in, count);
        delays = Frames.read(in, count);
        int[] sizes = new int[columnCount(Arrays.asList(shapes))];
        if (shapes.length == 1) {
            positions = null;
            IntStream.range(0, shapes[0].numbers()).forEach(number -> sizes[shapes[0].columnOf(number)] = count);
        } else {
            positions = new int[count][];
            for (int row = 0; row < count; row++) {
                Shape shape = shapes[(int) shapeOf[row]];
                positions[row] = new int[shape.numbers()];
                for (int number = 0; number < shape.numbers(); number++) {
                    positions[row][number] = sizes[shape.columnOf(number)]++;
                }
            }
        }
        columns = new long[sizes.length][];
        for (int column = 0; column < sizes.length; column++) {
            columns[column] = Shape.holdsDoubles(column) && sizes[column] > 0
                    ? readDoubles(in, sizes[column])
                    : Frames.read(in, sizes[column]);
        }
    }

    private static int columnCount(List<Shape> shapes) {
        return 2 * shapes.stream().mapToInt(Shape::numbers).max().orElseThrow();
    }

    /** Decodes nothing else. */
    static byte[] firstKey(byte[] lastKey, byte[] stored) {
        byte[] key = lastKey.clone();
        System.arraycopy(stored, 1, key, key.length - TAIL_BYTES, TAIL_BYTES);
        return key;
    }

    int size() {
        return highs.length;
    }

    byte[] key(int row) {
        byte[] key = lastKey.clone();
        BIG_INT64.set(key, key.length - TAIL_BYTES, highs[row]);
        BIG_INT64.set(key, key.length - Long.BYTES, lows[row]);
        return key;
    }

    byte[] value(int row) {
        Shape shape = shapes[(int) shapeOf[row]];
        byte[] value = Arrays.copyOf(shape.bytes, shape.bytes.length + Long.BYTES);
        for (int number = 0; number < shape.numbers(); number++) {
            shape.set(value, number, columns[shape.columnOf(number)][positions == null ? row : positions[row][number]]);
        }
        BIG_INT64.set(value, shape.bytes.length, lows[row] + delays[row]);
        return value;
    }

    /** How many of its keys lie below this one. */
    int rank(byte[] key) {
        return SortedKeys.rank(size(), this::key, key);
    }

    /** The rows are of one run, in order, and there is at least one. */
    static byte[] encode(List<Row> rows) {
        int count = rows.size();
        List<Shape> shapes = new ArrayList<>();
        long[] shapeOf = assignShapes(rows, shapes);
        long[] highs = new long[count];
        long[] lows = new long[count];
        long[] delays = new long[count];
        long[][] columns = new long[columnCount(shapes)][0];
        int[] sizes = new int[columns.length];
        for (int i = 0; i < count; i++) {
            Row row = rows.get(i);
            highs[i] = (long) BIG_INT64.get(row.key, row.key.length - TAIL_BYTES);
            lows[i] = (long) BIG_INT64.get(row.key, row.key.length - Long.BYTES);
            delays[i] = (long) BIG_INT64.get(row.value, row.value.length - Long.BYTES) - lows[i];
            Shape shape = shapes.get((int) shapeOf[i]);
            for (int number = 0; number < shape.numbers(); number++) {
                int column = shape.columnOf(number);
                if (sizes[column] == columns[column].length) {
                    columns[column] = Arrays.copyOf(columns[column], Math.min(count, 4 * sizes[column] + 4));
                }
                columns[column][sizes[column]++] = shape.get(row.value, number);
            }
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(FORMAT);
        out.write(rows.get(0).key, rows.get(0).key.length - TAIL_BYTES, TAIL_BYTES);
        Frames.writeNumber(count, out);
        writeShapes(shapes, out);
        Stream.of(shapeOf, highs, lows, delays).forEach(column -> Frames.write(column, count, out));
        for (int column = 0; column < columns.length; column++) {
            if (Shape.holdsDoubles(column) && sizes[column] > 0) {
                writeDoubles(columns[column], sizes[column], out);
            } else {
                Frames.write(columns[column], sizes[column], out);
            }
        }
        out.writeBytes(new byte[Frames.PADDING_BYTES]);
        return out.toByteArray();
    }

    private static long[] assignShapes(List<Row> rows, List<Shape> shapes) {
        long[] shapeOf = new long[rows.size()];
        Map<ByteBuffer, Integer> known = new HashMap<>();
        for (int i = 0; i < rows.size(); i++) {
            byte[] value = rows.get(i).value;
            if (i > 0 && shapes.get((int) shapeOf[i - 1]).fits(value)) {
                shapeOf[i] = shapeOf[i - 1];
            } else {
                Shape shape = new Shape(Arrays.copyOf(value, value.length - Long.BYTES));
                shapeOf[i] = known.computeIfAbsent(ByteBuffer.wrap(shape.bytes), absent -> shapes.size());
                if (shapeOf[i] == shapes.size()) {
                    shapes.add(shape);
                }
            }
        }
        return shapeOf;
    }

    private static void writeShapes(List<Shape> shapes, ByteArrayOutputStream out) {
        ByteBuffer all = ByteBuffer.allocate(shapes.stream()
                .mapToInt(shape -> Integer.BYTES + shape.bytes.length)
                .sum());
        shapes.forEach(shape -> all.putInt(shape.bytes.length).put(shape.bytes));
        Frames.writeNumber(shapes.size(), out);
        Frames.writeNumber(all.capacity(), out);
        Deflater deflater = new Deflater(Deflater.BEST_SPEED, true);
        try {
            deflater.setInput(all.array());
            deflater.finish();
            byte[] chunk = new byte[1024];
            while (!deflater.finished()) {
                out.write(chunk, 0, deflater.deflate(chunk));
            }
        } finally {
            deflater.end();
        }
    }

    private static Shape[] readShapes(ByteBuffer in) {
        Shape[] shapes = new Shape[(int) Frames.readNumber(in)];
        // With room to spare, one call reads to the end of what was deflated.
        ByteBuffer all = ByteBuffer.allocate((int) Frames.readNumber(in) + 1);
        Inflater inflater = new Inflater(true);
        try {
            inflater.setInput(in);
            inflater.inflate(all.array());
        } catch (DataFormatException e) {
            throw new EngineException("A pack is damaged", e);
        } finally {
            inflater.end();
        }
        for (int i = 0; i < shapes.length; i++) {
            byte[] bytes = new byte[all.getInt()];
            all.get(bytes);
            shapes[i] = new Shape(bytes);
        }
        return shapes;
    }

    /** Most measured doubles were decimals with few places, whose bits look random. */
    private static void writeDoubles(long[] bits, int count, ByteArrayOutputStream out) {
        long[] whole = new long[count];
        for (int places = 0; places < POWERS.length; places++) {
            int exact = 0;
            for (; exact < count; exact++) {
                whole[exact] = Math.round(Double.longBitsToDouble(bits[exact]) * POWERS[places]);
                if (bitsOf(whole[exact], POWERS[places]) != bits[exact]) {
                    break;
                }
            }
            if (exact == count) {
                out.write(places);
                Frames.write(whole, count, out);
                return;
            }
        }
        out.write(AS_BITS);
        Frames.write(bits, count, out);
    }

    private static long[] readDoubles(ByteBuffer in, int count) {
        int places = in.get();
        long[] numbers = Frames.read(in, count);
        for (int i = 0; places != AS_BITS && i < count; i++) {
            numbers[i] = bitsOf(numbers[i], POWERS[places]);
        }
        return numbers;
    }

    private static long bitsOf(long whole, double power) {
        return Double.doubleToRawLongBits((double) whole / power);
    }
}
