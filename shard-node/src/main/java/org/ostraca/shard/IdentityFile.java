package org.ostraca.shard;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.file.CheckedProperties;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.shard.Disk.Standing;
import org.ostraca.storage.EngineKind;

/**
 * What a data folder says about itself. It is kept twice, since no peer could give it back.
 *
 * @param cluster empty until the node has joined one
 * @param replicas those that the folder must hold, so that one whose files are all gone is not taken for a new one
 */
record IdentityFile(int format, DataFolder.Identity identity, String cluster, Map<String, Standing> replicas) {
    static final String NAME = "ostraca.properties";
    static final String COPY = NAME + ".copy";

    /** Where format 1 kept the cluster's id. */
    private static final String CLUSTER_FILE = "cluster.id";

    private static final String REPLICA = "replica.";

    static IdentityFile read(Path file) throws IOException {
        CheckedProperties fields = CheckedProperties.read(file, DataFolder.FORMAT);
        try {
            Map<String, Standing> replicas = new TreeMap<>();
            fields.withPrefix(REPLICA).forEach((group, standing) -> replicas.put(group, Standing.valueOf(standing)));
            return new IdentityFile(
                    fields.format(),
                    new DataFolder.Identity(
                            fields.required("node"),
                            EngineKind.valueOf(fields.required("engine")),
                            fields.required("address")),
                    fields.format() == 1 ? readCluster(file.resolveSibling(CLUSTER_FILE)) : fields.optional("cluster"),
                    Collections.unmodifiableMap(replicas));
        } catch (IllegalArgumentException e) {
            throw new DamagedFileException(file, String.valueOf(e.getMessage()));
        }
    }

    /** A node that does not know its cluster learns it again from the catalog. */
    private static String readCluster(Path file) throws IOException {
        String id = Files.exists(file) ? new String(DamagedFileException.read(file), ISO_8859_1).strip() : "";
        return id.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}") ? id : "";
    }

    IdentityFile inCluster(String id) {
        return new IdentityFile(format, identity, id, replicas);
    }

    /** Null takes the replica off the list. */
    IdentityFile with(String group, @Nullable Standing standing) {
        Map<String, Standing> changed = new TreeMap<>(replicas);
        changed.compute(group, (name, before) -> standing);
        return new IdentityFile(format, identity, cluster, Collections.unmodifiableMap(changed));
    }

    /** Writes both copies in the present format, and returns what they hold. */
    IdentityFile write(Path folder) throws IOException {
        Properties fields = new Properties();
        fields.setProperty("node", identity.nodeId());
        fields.setProperty("engine", identity.engine().name());
        fields.setProperty("address", identity.address());
        fields.setProperty("cluster", cluster);
        replicas.forEach((group, standing) -> fields.setProperty(REPLICA + group, standing.name()));
        String text = CheckedProperties.format(DataFolder.FORMAT, fields);
        AtomicFiles.write(folder.resolve(NAME), text);
        AtomicFiles.write(folder.resolve(COPY), text);
        Files.deleteIfExists(folder.resolve(CLUSTER_FILE));
        return new IdentityFile(DataFolder.FORMAT, identity, cluster, replicas);
    }
}
