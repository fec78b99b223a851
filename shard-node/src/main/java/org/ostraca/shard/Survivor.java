package org.ostraca.shard;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Records;
import org.ostraca.base.name.Peer;
import org.ostraca.base.time.Timestamps;
import org.ostraca.replication.Generations;
import org.ostraca.replication.Position;
import org.ostraca.replication.StoredLog;
import org.ostraca.replication.Voters;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.Mutations;
import org.ostraca.storage.versioned.VersionedStore;

/** The locked folder of a stopped node, whose replicas can each be made the only member of its group. */
public final class Survivor implements AutoCloseable {
    private final DataFolder folder;
    private final FolderCheck check;

    /**
     * One of its replicas that have peers.
     *
     * @param obstacle why its group cannot be recovered from it, in which case the rest says nothing
     * @param until about when its last entry was written, if the log tells
     */
    public record Remnant(
            String group,
            @Nullable String obstacle,
            Voters voters,
            long generation,
            long lastIndex,
            @Nullable Instant until) {}

    private Survivor(DataFolder folder, FolderCheck check) {
        this.folder = folder;
        this.check = check;
    }

    /** Changes nothing. Throws with a message for the operator. */
    public static Survivor open(Path path) throws IOException {
        DataFolder folder = DataFolder.openExisting(path);
        try {
            return new Survivor(folder, FolderCheck.of(folder, true));
        } catch (IOException | RuntimeException e) {
            folder.close();
            throw e;
        }
    }

    public String nodeId() {
        return folder.identity().nodeId();
    }

    public String cluster() {
        return folder.cluster();
    }

    public List<Remnant> remnants() throws IOException {
        List<Remnant> remnants = new ArrayList<>();
        for (Map.Entry<String, Disk.Standing> replica : check.replicas().entrySet()) {
            String group = replica.getKey();
            ReplicaCheck damaged = check.damaged().get(group);
            switch (replica.getValue()) {
                case LONE -> {}
                case SHARED -> remnants.add(damaged == null ? read(group) : unfit(group, damaged.describeDamage()));
                case JOINING, REBUILDING -> remnants.add(unfit(group, "it was still being filled"));
                case SUPERSEDED -> remnants.add(unfit(group, "the group has been recovered from another replica"));
            }
        }
        return remnants;
    }

    private Remnant read(String group) throws IOException {
        StoredLog.Summary log = folder.log(group).summarize();
        if (log.lastIndex() == Position.START.index()) {
            return unfit(group, "it is empty");
        }
        if (!new Peer(nodeId(), "").isAmong(log.voters().all())) {
            return unfit(group, "it has left the group");
        }
        return new Remnant(
                group,
                null,
                log.voters(),
                Generations.of(log.term()),
                log.lastIndex(),
                log.ceiling() == 0 ? null : ReplicaCheck.dateOf(log.ceiling()));
    }

    private static Remnant unfit(String group, String obstacle) {
        return new Remnant(group, obstacle, new Voters(List.of(), List.of()), 0, 0, null);
    }

    /** Applies all of each replica's log, committed or not, and makes it the only member. It can be repeated. */
    public void recover(List<String> groups, long nowMillis) throws IOException {
        List<ReplicaCheck> replicas = new ArrayList<>();
        for (String group : groups) {
            ReplicaCheck replica = ReplicaCheck.of(folder, group, true);
            if (replica.isDamaged()) {
                throw new IOException(replica.describeDamage() + ". Nothing was changed");
            }
            replicas.add(replica);
        }
        folder.adopt(check.replicas());
        for (ReplicaCheck replica : replicas) {
            folder.log(replica.group()).secede(nowMillis);
            new Salvage(folder, line -> {}).salvage(replica, Survivor::noteKeptTime);
            folder.setStanding(replica.group(), Disk.Standing.LONE);
        }
    }

    /** The commit of a prepared transaction may be lost, and can have any time after its prepare. */
    private static void noteKeptTime(VersionedStore store) {
        long kept = store.time();
        try (EngineCursor prepared = store.scanPlain(new byte[] {Keys.PREPARED}, new byte[] {Keys.PREPARED + 1})) {
            while (prepared.next()) {
                kept = Timestamps.min(
                        kept,
                        Records.fromBytes(prepared.value(), LocalTransaction.Prepared.class)
                                .time());
            }
        }
        Mutations note = new Mutations();
        note.putPlain(new byte[] {Keys.KEPT_UP_TO}, Keys.int64(kept));
        byte[] position = store.position();
        if (position != null) {
            store.apply(ByteBuffer.wrap(note.encode()), position, (key, value) -> {});
        }
    }

    @Override
    public void close() throws IOException {
        folder.close();
    }
}
