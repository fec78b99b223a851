package org.ostraca.base.memory;

import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** One stage's part of the workspace's memory. It can be used again after it is closed. */
public final class Reservation implements AutoCloseable {
    /** A stage has this much without asking, so small queries share nothing and large ones always get on. */
    private static final long OWN_BYTES = 1024 * 1024;

    private final String owner;
    private final Workspace workspace;
    private final long ownBytes;
    private long used;
    private long borrowed;

    /** The owner is what error messages call the stage. */
    public Reservation(String owner, Workspace workspace) {
        this.owner = owner;
        this.workspace = workspace;
        this.ownBytes = Math.min(OWN_BYTES, workspace.stageBytes() / 4);
    }

    /** Counts memory that is already in use. A negative count frees some. */
    public void add(long bytes) {
        used += bytes;
    }

    /**
     * Whether all that is counted may stay. A stage that can spill takes no more than it leaves free, so that the first
     * to come does not starve the others.
     */
    public boolean fits() {
        return used <= workspace.stageBytes() && borrow(workspace.hasDisk() ? used : 0);
    }

    /** Whether what is counted may stay for as long as a client leaves its cursor open. */
    public boolean mayLinger() {
        return borrowed == 0 || !workspace.hasDisk() || !workspace.isScarce();
    }

    /** Counts memory that cannot be spilled. The caller has a limit of its own for the stage. */
    public void require(long bytes) {
        used += bytes;
        if (!borrow(0)) {
            throw ErrorCode.EXCEEDED_MEMORY_LIMIT.error(shortage());
        }
    }

    /** The error for a stage that does not fit and may not spill. */
    public OstracaException refusal() {
        return ErrorCode.QUERY_EXCEEDED_MEMORY_LIMIT_NO_DISK_USE_ALLOWED.error(
                used > workspace.stageBytes()
                        ? owner + " needs more than " + workspace.stageBytes()
                                + " bytes of memory: pass allowDiskUse: true, or give it less input"
                        : shortage());
    }

    private String shortage() {
        return owner + " needs more memory than the server has free for queries: give it less input, try again later,"
                + " or give the server a larger heap";
    }

    private boolean borrow(long spared) {
        long missing = used - ownBytes - borrowed;
        if (missing <= 0) {
            return true;
        }
        long wanted = missing + ownBytes / 4;
        boolean granted = workspace.tryTake(wanted, spared);
        borrowed += granted ? wanted : 0;
        return granted;
    }

    @Override
    public void close() {
        if (borrowed > 0) {
            workspace.giveBack(borrowed);
        }
        borrowed = 0;
        used = 0;
    }
}
