package org.ostraca.cluster.membership;

import java.util.List;

/** This process's view of who is running. Safe on any thread. */
public interface Membership extends AutoCloseable {
    /** The members visible now, this process included. */
    List<Member> members();

    default List<Member> members(Role role) {
        return members().stream().filter(member -> member.role() == role).toList();
    }

    @Override
    void close();
}
