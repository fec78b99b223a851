package org.ostraca.base.memory;

import org.bson.BsonDocument;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.QueryMemory.Need;

/** One operator's part of its operation's memory, used by one thread at a time. It can be used again once closed. */
public final class Reservation implements AutoCloseable {
    /** With less than this, an operator would spill more often than it gets on. */
    private static final long VITAL_BYTES = 128 * 1024;

    /** Up to here an operator may take the last of the memory. */
    private static final long MODEST_BYTES = 1024 * 1024;

    private static final long MAX_ADVANCE_BYTES = 256 * 1024;

    /** The limit of one value where nothing is counted. */
    private static final long UNCOUNTED_BYTES = MemoryTree.HEAP_BYTES / 8;

    private final String owner;
    private final Workspace workspace;
    private long used;
    private long taken;

    /** The part of {@link #used} that only rounds large arrays up, and does not count towards a stage's stated limit. */
    private long padding;

    /** The owner is what error messages call the operator. */
    public Reservation(String owner, Workspace workspace) {
        this.owner = owner;
        this.workspace = workspace;
    }

    String owner() {
        return owner;
    }

    /** Counts memory that is already in use, for {@link #fits} to judge. A negative count frees some. */
    public void add(long bytes) {
        used += bytes;
    }

    /** Like {@link #add}, for an array of this many bytes. */
    public void addArray(long length) {
        long inHeap = Long.signum(length) * ValueSize.ofBytes(Math.abs(length));
        used += inHeap;
        padding += inHeap - length;
    }

    private boolean isPastStageLimit() {
        return used - padding > workspace.stageBytes();
    }

    /**
     * Whether all that is counted may stay. An operator that can spill takes no more than it leaves free, so that the
     * first to come does not starve the others. Throws if it cannot have even the little that it needs to spill.
     */
    public boolean fits() {
        if (used <= taken) {
            return !isPastStageLimit();
        }
        if (used <= Math.min(VITAL_BYTES, workspace.stageBytes() / 8)) {
            require(0);
            return true;
        }
        if (isPastStageLimit()) {
            return false;
        }
        return (isModest() || !workspace.hasDisk()) ? take(0, Need.FREE) : take(used, Need.SPARE);
    }

    private boolean isModest() {
        return used <= Math.min(MODEST_BYTES, workspace.stageBytes() / 4);
    }

    /** Counts exactly this much from now on, which it cannot do without. */
    public void reset(long bytes) {
        if (bytes < used) {
            close();
        }
        require(bytes - used);
    }

    /** Whether what is counted may stay for as long as a client leaves its cursor open. */
    public boolean mayLinger() {
        return used <= Math.min(VITAL_BYTES, workspace.stageBytes() / 8)
                || !workspace.hasDisk()
                || !workspace.isScarce();
    }

    /** Reserves memory that the operator can do without, such as that of a longer batch, if there is plenty. */
    public boolean tryAdd(long bytes) {
        used += bytes;
        boolean granted = take(0, isModest() ? Need.FREE : Need.SPARE);
        used -= granted ? 0 : bytes;
        return granted;
    }

    /** Reserves memory that the operator cannot do without. Past the limit this operation fails, or a larger one. */
    public void require(long bytes) {
        used += bytes;
        if (!take(0, Need.VITAL)) {
            used -= bytes;
            throw ErrorCode.EXCEEDED_MEMORY_LIMIT.error(shortage());
        }
    }

    /**
     * For an operator that holds one value after another: requires room for the largest so far. In
     * {@link Workspace#UNSHARED} it keeps no state, so a validator's expressions can run on any number of threads.
     */
    public void growTo(long bytes) {
        if (bytes <= used) {
            return;
        }
        if (workspace.isCounting()) {
            require(bytes - used);
        } else if (bytes > UNCOUNTED_BYTES) {
            throw ErrorCode.EXCEEDED_MEMORY_LIMIT.error(shortage());
        }
    }

    /** The document as bytes of its own. It may name one large value many times, so its buffer is required as it grows. */
    public RawDocument compact(BsonDocument document) {
        if (document instanceof RawDocument raw) {
            return Compaction.of(raw);
        }
        try (Reservation buffer = new Reservation(owner, workspace)) {
            // The buffer is copied as it grows, and at the end.
            return new RawDocument(BsonOutput.encode(document, capacity -> buffer.growTo(2L * capacity)), 0);
        }
    }

    /** The error for an operator that does not fit and may not spill. */
    public OstracaException refusal() {
        return ErrorCode.QUERY_EXCEEDED_MEMORY_LIMIT_NO_DISK_USE_ALLOWED.error(
                isPastStageLimit()
                        ? owner + " needs more than " + workspace.stageBytes()
                                + " bytes of memory: pass allowDiskUse: true, or give it less input"
                        : shortage());
    }

    private String shortage() {
        return owner + " needs more memory than the server has free for queries and open cursors: give it less input,"
                + " close cursors, try again later, or raise --memory";
    }

    /** Takes a little in advance, so that most calls ask nobody. */
    private boolean take(long spared, Need need) {
        if (used <= taken) {
            return true;
        }
        workspace.check();
        long wanted = used - taken + Math.min(used / 4, MAX_ADVANCE_BYTES);
        boolean granted = workspace.take(wanted, spared, need);
        taken += granted ? wanted : 0;
        return granted;
    }

    @Override
    public void close() {
        if (taken > 0) {
            workspace.giveBack(taken);
        }
        taken = 0;
        used = 0;
        padding = 0;
    }
}
