package org.ostraca.server.launcher;

import java.io.IOException;
import org.ostraca.server.process.ProcessMemory;

/**
 * The memory that a cluster's processes divide. One that is running cannot give any back.
 *
 * @param spares how many shares are kept for nodes that may be added
 */
record SharedMemory(long megabytes, int spares) {
    /** No share is made smaller than this for the sake of spares. */
    private static final long MODEST_MEGABYTES = 1_024;

    static SharedMemory standard(long machine) {
        return new SharedMemory(machine * 9 / 10, 2);
    }

    /** The share of each of the processes that start now, beside those that hold some already. */
    long shareOf(int starting, long held) throws IOException {
        long left = megabytes - held;
        long share = Math.max(left / (starting + spares), Math.min(MODEST_MEGABYTES, left / starting));
        if (share < ProcessMemory.LEAST_MEGABYTES) {
            throw new IOException("A process needs " + ProcessMemory.LEAST_MEGABYTES + " MB, and " + Math.max(0, left)
                    + " of the cluster's " + megabytes + " MB are left for " + starting
                    + ". Give a larger --memory" + (held > 0 ? ", or divide it anew with down and up" : ""));
        }
        return share;
    }
}
