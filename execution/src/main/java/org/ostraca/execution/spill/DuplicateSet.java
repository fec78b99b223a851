package org.ostraca.execution.spill;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hasher128;
import com.dynatrace.hash4j.hashing.Hashing;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.SpillStore;
import org.ostraca.base.memory.Workspace;

/**
 * Tells a key that it has seen from a new one. It keeps 128-bit hashes, which are wide enough never to collide, in the
 * pages of an extendible hash table. Pages that do not fit in memory go to disk. Its workspace closes it at the latest.
 */
public final class DuplicateSet implements AutoCloseable {
    /** The seed keeps anyone from choosing keys that collide. */
    private static final Hasher128 HASHER = Hashing.xxh3_128(new SecureRandom().nextLong());

    private static final int SLOTS = 128;
    private static final int MAX_ENTRIES = SLOTS * 7 / 8;
    private static final int PAGE_BYTES = 2 * SLOTS * Long.BYTES;

    /** A page's object, and its places in the directory. */
    private static final int HANDLE_BYTES = 64;

    private final Workspace workspace;
    private final Reservation handles;
    private final Reservation memory;

    /** The pages in memory, oldest first. */
    private final Deque<Page> resident = new ArrayDeque<>();

    /** Indexed by the lowest bits of a hash's high half. */
    private Page[] directory = {new Page(0)};

    private @Nullable SpillStore store;
    private boolean closed;

    private static final class Page {
        /** How many bits its hashes share. */
        int depth;

        int entries;
        long block;

        /** The high and low half of each hash, by linear probing. A low half is never zero. */
        long @Nullable [] slots;

        Page(int depth) {
            this.depth = depth;
        }
    }

    /** The owner is what error messages call the operator. It takes no memory until the first key. */
    public DuplicateSet(String owner, Workspace workspace) {
        this.workspace = workspace;
        handles = new Reservation(owner, workspace);
        memory = new Reservation(owner, workspace);
    }

    /** Returns whether the key is new. */
    public synchronized boolean add(byte[] key) {
        checkOpen();
        HashValue128 hash = HASHER.hashBytesTo128Bits(key);
        long high = hash.getMostSignificantBits();
        while (pageOf(high).entries == MAX_ENTRIES) {
            split(high);
        }
        return insert(pageOf(high), high, hash.getLeastSignificantBits() | 1);
    }

    private void checkOpen() {
        if (closed) {
            throw ErrorCode.INTERRUPTED.error("The operation has ended");
        }
    }

    private Page pageOf(long high) {
        return directory[(int) high & (directory.length - 1)];
    }

    private boolean insert(Page page, long high, long low) {
        long[] slots = slotsOf(page);
        int at = (int) low & (2 * SLOTS - 2);
        for (; slots[at + 1] != 0; at = (at + 2) % slots.length) {
            if (slots[at] == high && slots[at + 1] == low) {
                return false;
            }
        }
        slots[at] = high;
        slots[at + 1] = low;
        page.entries++;
        return true;
    }

    private void split(long high) {
        Page page = pageOf(high);
        handles.require(HANDLE_BYTES);
        int bit = 1 << page.depth;
        if (bit == directory.length) {
            directory = Arrays.copyOf(directory, 2 * bit);
            System.arraycopy(directory, 0, directory, bit, bit);
        }
        Page sibling = new Page(++page.depth);
        for (int at = ((int) high & (bit - 1)) | bit; at < directory.length; at += 2 * bit) {
            directory[at] = sibling;
        }
        long[] hashes = slotsOf(page);
        page.slots = new long[hashes.length];
        page.entries = 0;
        for (int at = 0; at < hashes.length; at += 2) {
            if (hashes[at + 1] != 0) {
                insert(pageOf(hashes[at]), hashes[at], hashes[at + 1]);
            }
        }
    }

    private long[] slotsOf(Page page) {
        if (page.slots != null) {
            return page.slots;
        }
        makeRoom();
        long[] slots = new long[2 * SLOTS];
        if (page.entries > 0) {
            ByteBuffer.wrap(requireNonNull(store).take(page.block))
                    .asLongBuffer()
                    .get(slots);
        }
        page.slots = slots;
        resident.add(page);
        return slots;
    }

    /** Once it has been refused, it stays at its size. A split needs two pages. */
    private void makeRoom() {
        if (resident.size() < 2 || !workspace.hasDisk()) {
            memory.require(PAGE_BYTES);
            return;
        }
        if (store == null) {
            memory.add(PAGE_BYTES);
            if (memory.fits()) {
                return;
            }
            memory.add(-PAGE_BYTES);
            store = workspace.openStore();
            workspace.onClose(this::close);
            checkOpen();
        }
        Page oldest = resident.remove();
        ByteBuffer block = ByteBuffer.allocate(PAGE_BYTES);
        block.asLongBuffer().put(requireNonNull(oldest.slots));
        oldest.slots = null;
        if (oldest.entries > 0) {
            oldest.block = store.put(block.array());
        }
    }

    @Override
    public synchronized void close() {
        if (!closed && store != null) {
            store.close();
        }
        closed = true;
        directory = new Page[0];
        resident.clear();
        memory.close();
        handles.close();
    }
}
