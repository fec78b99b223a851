package org.ostraca.cluster.membership;

import java.util.List;

/** The fixed members of a cluster that lives in one process. */
public final class SoloMembership implements Membership {
    private final List<Member> members;

    public SoloMembership(Member... members) {
        this.members = List.of(members);
    }

    @Override
    public List<Member> members() {
        return members;
    }

    @Override
    public void close() {}
}
