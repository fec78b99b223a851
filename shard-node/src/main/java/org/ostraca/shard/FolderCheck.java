package org.ostraca.shard;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.shard.Disk.Standing;

/**
 * What a look at every file of a folder found, before anything in it is changed.
 *
 * @param damaged those of the replicas that must not be opened
 */
record FolderCheck(
        DataFolder folder, NavigableMap<String, Standing> replicas, NavigableMap<String, ReplicaCheck> damaged) {
    /** The tables of a replica with peers are left for later, so that a large node is soon back. */
    static FolderCheck of(DataFolder folder, boolean networked) throws IOException {
        NavigableMap<String, Standing> replicas = folder.findReplicas(networked);
        NavigableMap<String, ReplicaCheck> damaged = new TreeMap<>();
        for (Map.Entry<String, Standing> replica : replicas.entrySet()) {
            ReplicaCheck check = ReplicaCheck.of(folder, replica.getKey(), replica.getValue() == Standing.LONE);
            if (check.isDamaged()) {
                damaged.put(replica.getKey(), check);
            }
        }
        return new FolderCheck(folder, replicas, damaged);
    }

    List<ReplicaCheck> damagedAndLone() {
        return damaged.values().stream()
                .filter(check -> replicas.get(check.group()) == Standing.LONE)
                .toList();
    }

    /** Throws if a disk that has damaged a file holds the only copy of anything. The operator must then choose. */
    void refuseIfLoneAndDamaged() throws IOException {
        List<String> files = new ArrayList<>();
        List<String> losses = new ArrayList<>();
        for (ReplicaCheck check : damagedAndLone()) {
            files.add(check.describeDamage());
            losses.add(check.describeLoss());
        }
        DamagedFileException identity = folder.identityDamage();
        if (identity != null && replicas.containsValue(Standing.LONE)) {
            files.add(identity.getMessage());
            losses.add(IdentityFile.NAME + " is written anew from its copy, which loses nothing");
        }
        if (!files.isEmpty()) {
            throw new IOException(refusal(folder, String.join(".\n", files), String.join("; ", losses)));
        }
    }

    static String refusal(DataFolder folder, String damage, String loss) {
        return damage + ".\nNo other replica has this data, so the folder is left as it is. Either:\n"
                + "  - put back a copy of the whole folder, or start on an empty one and load a backup with"
                + " 'ostraca restore'; or\n"
                + "  - keep a copy of the folder, run 'ostraca salvage --data " + folder.path()
                + "' and start again. Then " + loss + ".";
    }
}
