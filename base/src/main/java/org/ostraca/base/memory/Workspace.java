package org.ostraca.base.memory;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The memory that all blocking stages of a process share, and the disk behind it. Safe on any thread. */
public final class Workspace {
    /** The limit of each stage alone, and no disk. */
    public static final Workspace UNSHARED =
            new Workspace(MemoryBudget.LIMIT_BYTES, Long.MAX_VALUE, new AtomicLong(), null);

    /** The rest of the heap is for replies, the log, and what the estimates miss. */
    private static final int SHARES_OF_HEAP = 4;

    private final long stageBytes;
    private final long poolBytes;
    private final AtomicLong taken;
    private final @Nullable Supplier<SpillStore> disk;

    private Workspace(long stageBytes, long poolBytes, AtomicLong taken, @Nullable Supplier<SpillStore> disk) {
        this.stageBytes = stageBytes;
        this.poolBytes = poolBytes;
        this.taken = taken;
        this.disk = disk;
    }

    /** The workspace of this process. */
    public static Workspace of(Supplier<SpillStore> disk) {
        return of(MemoryBudget.LIMIT_BYTES, Runtime.getRuntime().maxMemory() / SHARES_OF_HEAP, disk);
    }

    /** A workspace with a limit for each stage, and one for all of them together. */
    public static Workspace of(long stageBytes, long poolBytes, Supplier<SpillStore> disk) {
        return new Workspace(stageBytes, poolBytes, new AtomicLong(), disk);
    }

    /** The same memory, for a command with {@code allowDiskUse: false}. */
    public Workspace withoutDisk() {
        return new Workspace(stageBytes, poolBytes, taken, null);
    }

    public boolean hasDisk() {
        return disk != null;
    }

    /** How much of the shared memory is in use. */
    public long takenBytes() {
        return taken.get();
    }

    public SpillStore openStore() {
        return requireNonNull(disk).get();
    }

    public long stageBytes() {
        return stageBytes;
    }

    public boolean isScarce() {
        return taken.get() > poolBytes / 2;
    }

    /** Takes memory if at least {@code spared} bytes stay free. */
    public boolean tryTake(long bytes, long spared) {
        long limit = poolBytes - spared - bytes;
        return taken.getAndUpdate(before -> before <= limit ? before + bytes : before) <= limit;
    }

    public void giveBack(long bytes) {
        taken.addAndGet(-bytes);
    }
}
