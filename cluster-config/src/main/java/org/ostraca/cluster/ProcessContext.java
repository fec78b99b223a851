package org.ostraca.cluster;

import org.ostraca.base.env.Env;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.link.Link;

/** What a process offers to the parts that run in it. Without {@code scripting}, its router refuses all that runs JavaScript. */
public record ProcessContext(
        Link link, Membership membership, HybridClock clock, MemoryTree memory, boolean scripting) {

    public ProcessContext(Link link, Membership membership, HybridClock clock, MemoryTree memory) {
        this(link, membership, clock, memory, true);
    }

    public ProcessContext withScripting(boolean allowed) {
        return new ProcessContext(link, membership, clock, memory, allowed);
    }

    public Env env() {
        return clock.env();
    }
}
