package org.ostraca.cluster.catalog;

import java.util.Collection;
import org.ostraca.base.name.Peer;
import org.ostraca.cluster.membership.Member;

/**
 * A shard node. Its id is made with its data folder, so a node that lost its disk is another node. Its name, its
 * zone and its addresses may change when it restarts.
 *
 * @param zone empty if it has none
 */
public record Node(String id, String name, String linkAddress, String raftAddress, String zone) {
    public static Node of(Member member) {
        return new Node(member.id(), member.name(), member.linkAddress(), member.raftAddress(), member.zone());
    }

    public Peer peer() {
        return new Peer(id, raftAddress);
    }

    public boolean is(Node other) {
        return id.equals(other.id);
    }

    public boolean isAmong(Collection<Node> nodes) {
        return nodes.stream().anyMatch(this::is);
    }

    /** Whether its zone is this one, or a part of it: {@code eu/a} is in {@code eu}. */
    public boolean isIn(String area) {
        return zone.equals(area) || zone.startsWith(area + "/");
    }
}
