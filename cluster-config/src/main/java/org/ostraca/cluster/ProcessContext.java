package org.ostraca.cluster;

import org.ostraca.base.env.Env;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.link.Link;

/** What a process offers to the parts that run in it. */
public record ProcessContext(Link link, Membership membership, HybridClock clock, MemoryTree memory) {
    public Env env() {
        return clock.env();
    }
}
