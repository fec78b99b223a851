package org.ostraca.storage.engine.packed;

/**
 * Decides when the loose entries of a region are worth packing.
 *
 * @param left the bytes that the last packing saw and could not pack
 * @param seen the bytes of all loose entries at the last look
 */
record Backlog(long left, long seen) {
    static final Backlog NONE = new Backlog(0, 0);

    private static final long MEGABYTE = 1024 * 1024;

    /** Loose entries are packed in a lull once they take so much more than twice what was left. */
    private static final long WORTH_PACKING_BYTES = MEGABYTE;

    /** With so much more, they are packed under steady writes too. */
    private static final long DUE_BYTES = 128 * MEGABYTE;

    /** And with so much, even during a bulk load. */
    private static final long OVERDUE_BYTES = 1_024 * MEGABYTE;

    /** How much they change from one look to the next: less in a lull, and more in a bulk load. */
    private static final long LULL_BYTES = MEGABYTE / 4;

    private static final long BULK_BYTES = 8 * MEGABYTE;

    /** What arrived while it was being packed has had no turn yet. */
    static Backlog afterPacking(long size, long arrived) {
        return new Backlog(Math.max(0, size - arrived), size);
    }

    Backlog afterLook(long size) {
        return new Backlog(Math.min(size, left), size);
    }

    boolean isDue(long size) {
        long change = Math.abs(size - seen);
        return size - 2 * Math.min(size, left)
                >= (change < LULL_BYTES ? WORTH_PACKING_BYTES : change < BULK_BYTES ? DUE_BYTES : OVERDUE_BYTES);
    }
}
