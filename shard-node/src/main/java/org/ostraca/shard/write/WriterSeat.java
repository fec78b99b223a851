package org.ostraca.shard.write;

/** Lets one thread at a time at a shard's draft: the writer's own, or a guest while that is idle. Nobody waits for it. */
final class WriterSeat {
    private boolean taken;
    private boolean wanted;

    /** For the writer's thread. If it fails, the guest's {@link #leave} says so, and no other guest comes in between. */
    synchronized boolean take() {
        wanted = taken;
        taken = true;
        return !wanted;
    }

    synchronized boolean borrow() {
        boolean free = !taken && !wanted;
        taken |= free;
        return free;
    }

    /** Returns whether the writer's thread has been turned away meanwhile. */
    synchronized boolean leave() {
        taken = false;
        return wanted;
    }
}
