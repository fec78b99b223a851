package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.lease.Fragment;

/** A replica's term, entries and latest checkpoint. Only the end of its entries can be unsynced. */
final class RaftLog {
    long term;

    /** Whether the group has ever been meant to have another member. */
    boolean shared;

    private final List<Entry> entries = new ArrayList<>();
    private Checkpoint checkpoint;
    private Members members;
    private long synced = -1;

    /** It holds either a fragment or a change of members. Every term starts with the latter. */
    record Entry(
            long term,
            @Nullable Fragment fragment,
            @Nullable Members members) {}

    /** The state up to an index, in place of the entries. Before the first there is no directory. */
    record Checkpoint(
            long index,
            long term,
            Members members,
            @Nullable Path directory) {}

    RaftLog(List<Peer> firstPeers) {
        members = new Members(-1, firstPeers, List.of());
        checkpoint = new Checkpoint(-1, 0, members, null);
        shared = firstPeers.size() != 1;
    }

    Checkpoint checkpoint() {
        return checkpoint;
    }

    /** The latest that the log names, committed or not. */
    Members members() {
        return members;
    }

    Members membersAt(long index) {
        for (long at = index; at > checkpoint.index; at--) {
            Members named = entry(at).members;
            if (named != null) {
                return named;
            }
        }
        return checkpoint.members;
    }

    long last() {
        return checkpoint.index + entries.size();
    }

    long synced() {
        return synced;
    }

    Entry entry(long index) {
        return entries.get((int) (index - checkpoint.index - 1));
    }

    long termAt(long index) {
        return index == checkpoint.index ? checkpoint.term : entry(index).term;
    }

    List<Entry> after(long index) {
        return List.copyOf(entries.subList((int) (index - checkpoint.index), entries.size()));
    }

    /** What a checkpoint covers is committed, and so the same in every log. */
    boolean has(long index, long entryTerm) {
        return index <= checkpoint.index || (index <= last() && termAt(index) == entryTerm);
    }

    boolean isBehind(RaftLog other) {
        long own = termAt(last());
        long theirs = other.termAt(other.last());
        return own < theirs || (own == theirs && last() < other.last());
    }

    void append(Entry entry) {
        entries.add(entry);
        members = requireNonNullElse(entry.members, members);
    }

    void keepUpTo(long index) {
        if (index < last()) {
            entries.subList((int) (index - checkpoint.index), entries.size()).clear();
            synced = Math.min(synced, index);
            members = membersAt(index);
        }
    }

    void sync() {
        synced = last();
    }

    /** Takes a newer checkpoint, its own or its leader's, and purges what that covers or contradicts. */
    void replaceUpTo(Checkpoint newer) {
        int purged = has(newer.index, newer.term) ? (int) (newer.index - checkpoint.index) : entries.size();
        entries.subList(0, purged).clear();
        checkpoint = newer;
        synced = Math.min(last(), Math.max(synced, newer.index));
        members = membersAt(last());
    }
}
