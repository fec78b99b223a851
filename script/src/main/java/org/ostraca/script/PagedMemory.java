package org.ostraca.script;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import run.endive.runtime.Instance;
import run.endive.runtime.Memory;
import run.endive.wasm.types.DataSegment;

/**
 * The engine's address space. It shares the pages of an image until it writes to them. The engine cannot loop, recurse or
 * allocate without coming here, even inside a built-in, so this is also where its limits are kept.
 */
@SuppressWarnings("removal") // The interface still demands its deprecated methods.
final class PagedMemory implements Memory {
    /** The engine's stack lies at the bottom, and grows down from here. */
    static final int STACK_TOP = 1024 * 1024;

    /** Using it up takes about half of a Java thread's stack. */
    private static final int STACK_BYTES = 256 * 1024;

    private static final int SHIFT = 12;
    private static final int PAGE_BYTES = 1 << SHIFT;
    private static final int MASK = PAGE_BYTES - 1;
    private static final int ACCESSES_PER_TICK = 200_000;
    private static final int MAX_SPARE_PAGES = 48;
    private static final byte[] ZEROS = new byte[PAGE_BYTES];
    private static final byte[][] NO_PAGES = {};
    private static final VarHandle CHAR = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final Deque<byte[]> spare = new ArrayDeque<>();
    private byte[][] pages = NO_PAGES;
    private boolean[] owned = {};
    private Meter meter = Meter.NONE;
    private int accessesLeft;

    /** Stops the engine by throwing. */
    interface Meter {
        Meter NONE = new Meter() {};

        /** Called every few milliseconds. */
        default void tick() {}

        default void allocate(int bytes) {}
    }

    /** Contents that no longer change. It shares all but so many bytes with the image that it was made from. */
    record Image(byte[][] pages, long ownBytes) {
        static final Image EMPTY = new Image(NO_PAGES, 0);
    }

    void load(Image image, Meter newMeter) {
        for (int i = 0; i < pages.length && spare.size() < MAX_SPARE_PAGES; i++) {
            if (owned[i]) {
                spare.push(pages[i]);
            }
        }
        pages = image.pages.clone();
        owned = new boolean[pages.length];
        meter = newMeter;
        accessesLeft = ACCESSES_PER_TICK;
    }

    /** The engine must not be running, since the image has no stack. */
    Image snapshot() {
        byte[][] kept = pages.clone();
        Arrays.fill(kept, 0, STACK_TOP >> SHIFT, ZEROS);
        long bytes = (long) Long.BYTES * kept.length;
        for (int i = STACK_TOP >> SHIFT; i < kept.length; i++) {
            bytes += owned[i] ? PAGE_BYTES : 0;
            owned[i] = false;
        }
        return new Image(kept, bytes);
    }

    private byte[] readable(int address) {
        if (--accessesLeft < 0) {
            tick();
        }
        int index = address >>> SHIFT;
        if (index >= pages.length) {
            throw outOfBounds();
        }
        return pages[index];
    }

    private void tick() {
        accessesLeft = ACCESSES_PER_TICK;
        meter.tick();
    }

    private byte[] writable(int address) {
        int index = address >>> SHIFT;
        return index < owned.length && owned[index] ? pages[index] : own(address);
    }

    private byte[] own(int address) {
        if (address < STACK_TOP - STACK_BYTES) {
            throw Limits.stackExceeded();
        }
        byte[] shared = readable(address);
        meter.allocate(PAGE_BYTES);
        byte[] page = spare.isEmpty() ? new byte[PAGE_BYTES] : spare.pop();
        System.arraycopy(shared, 0, page, 0, PAGE_BYTES);
        pages[address >>> SHIFT] = page;
        owned[address >>> SHIFT] = true;
        return page;
    }

    private static OstracaException outOfBounds() {
        return ErrorCode.JS_INTERPRETER_FAILURE.error("The script made the engine reach outside its memory");
    }

    private void checkRange(int address, int length) {
        if (address < 0 || length < 0 || (long) address + length > (long) pages.length * PAGE_BYTES) {
            throw outOfBounds();
        }
        accessesLeft -= length / Long.BYTES;
        if (accessesLeft < 0) {
            tick();
        }
    }

    private static int restOfPage(int address) {
        return PAGE_BYTES - (address & MASK);
    }

    @Override
    public int grow(int more) {
        int before = pages();
        long bytes = (before + Integer.toUnsignedLong(more)) * PAGE_SIZE;
        if (bytes > Limits.MEMORY_BYTES) {
            throw Limits.memoryExceeded();
        }
        int from = pages.length;
        pages = Arrays.copyOf(pages, (int) (bytes >> SHIFT));
        owned = Arrays.copyOf(owned, pages.length);
        Arrays.fill(pages, from, pages.length, ZEROS);
        return before;
    }

    /** In WebAssembly's pages, which are larger. */
    @Override
    public int pages() {
        return pages.length / (PAGE_SIZE / PAGE_BYTES);
    }

    @Override
    public int initialPages() {
        return 0;
    }

    @Override
    public int maximumPages() {
        return Limits.MEMORY_BYTES / PAGE_SIZE;
    }

    @Override
    public byte read(int address) {
        return readable(address)[address & MASK];
    }

    @Override
    public short readShort(int address) {
        return (short) readU16(address);
    }

    @Override
    public long readU16(int address) {
        return restOfPage(address) >= Short.BYTES
                ? (char) CHAR.get(readable(address), address & MASK)
                : readAcrossPages(address, Short.BYTES);
    }

    @Override
    public int readInt(int address) {
        return restOfPage(address) >= Integer.BYTES
                ? (int) INT.get(readable(address), address & MASK)
                : (int) readAcrossPages(address, Integer.BYTES);
    }

    @Override
    public long readLong(int address) {
        return restOfPage(address) >= Long.BYTES
                ? (long) LONG.get(readable(address), address & MASK)
                : readAcrossPages(address, Long.BYTES);
    }

    private long readAcrossPages(int address, int bytes) {
        long value = 0;
        for (int i = 0; i < bytes; i++) {
            value |= Byte.toUnsignedLong(read(address + i)) << (i * Byte.SIZE);
        }
        return value;
    }

    @Override
    public long readF32(int address) {
        return readInt(address);
    }

    @Override
    public float readFloat(int address) {
        return Float.intBitsToFloat(readInt(address));
    }

    @Override
    public long readF64(int address) {
        return readLong(address);
    }

    @Override
    public double readDouble(int address) {
        return Double.longBitsToDouble(readLong(address));
    }

    @Override
    public void writeByte(int address, byte value) {
        writable(address)[address & MASK] = value;
    }

    @Override
    public void writeShort(int address, short value) {
        if (restOfPage(address) >= Short.BYTES) {
            CHAR.set(writable(address), address & MASK, (char) value);
        } else {
            writeAcrossPages(address, value, Short.BYTES);
        }
    }

    @Override
    public void writeI32(int address, int value) {
        if (restOfPage(address) >= Integer.BYTES) {
            INT.set(writable(address), address & MASK, value);
        } else {
            writeAcrossPages(address, value, Integer.BYTES);
        }
    }

    @Override
    public void writeLong(int address, long value) {
        if (restOfPage(address) >= Long.BYTES) {
            LONG.set(writable(address), address & MASK, value);
        } else {
            writeAcrossPages(address, value, Long.BYTES);
        }
    }

    private void writeAcrossPages(int address, long value, int bytes) {
        for (int i = 0; i < bytes; i++) {
            writeByte(address + i, (byte) (value >> (i * Byte.SIZE)));
        }
    }

    @Override
    public void writeF32(int address, float value) {
        writeI32(address, Float.floatToRawIntBits(value));
    }

    @Override
    public void writeF64(int address, double value) {
        writeLong(address, Double.doubleToRawLongBits(value));
    }

    @Override
    public byte[] readBytes(int address, int length) {
        checkRange(address, length);
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int at = address + done;
            int part = Math.min(length - done, restOfPage(at));
            System.arraycopy(readable(at), at & MASK, bytes, done, part);
            done += part;
        }
        return bytes;
    }

    @Override
    public void write(int address, byte[] bytes, int offset, int length) {
        checkRange(address, length);
        for (int done = 0; done < length; ) {
            int at = address + done;
            int part = Math.min(length - done, restOfPage(at));
            System.arraycopy(bytes, offset + done, writable(at), at & MASK, part);
            done += part;
        }
    }

    @Override
    public void fill(byte value, int from, int to) {
        checkRange(from, to - from);
        for (int at = from; at < to; at += restOfPage(at)) {
            Arrays.fill(writable(at), at & MASK, (at & MASK) + Math.min(to - at, restOfPage(at)), value);
        }
    }

    /** The ranges may overlap, so a copy to a higher address goes backwards. */
    @Override
    public void copy(int to, int from, int length) {
        checkRange(to, length);
        checkRange(from, length);
        for (int left = length; left > 0; ) {
            int offset = length - left;
            int part;
            if (to <= from) {
                part = Math.min(left, Math.min(restOfPage(to + offset), restOfPage(from + offset)));
            } else {
                part = Math.min(left, 1 + Math.min((to + left - 1) & MASK, (from + left - 1) & MASK));
                offset = left - part;
            }
            byte[] target = writable(to + offset);
            System.arraycopy(readable(from + offset), (from + offset) & MASK, target, (to + offset) & MASK, part);
            left -= part;
        }
    }

    /** The module's data is in every image. */
    @Override
    public void initialize(Instance instance, DataSegment[] segments) {}

    /** It starts empty. */
    @Override
    public void zero() {}

    @Override
    public boolean shared() {
        return false;
    }

    // The module has no instruction for any of the rest.

    @Override
    public void initPassiveSegment(int segment, int to, int offset, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void drop(int segment) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Object lock(int address) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int waitOn(int address, int expected, long timeout) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int waitOn(int address, long expected, long timeout) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int notify(int address, int threads) {
        throw new UnsupportedOperationException();
    }
}
