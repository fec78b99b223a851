package org.ostraca.replication.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import java.util.UUID;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.file.CheckedProperties;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.base.name.Peer;

/**
 * What Ratis does not remember about a group, or without a checksum. It is written before the group's directory.
 *
 * @param format 1 until the group has a {@link HardState}, and its members are kept here
 * @param firstPeers the members until the log names others; Ratis logs them only once there is a leader
 * @param shared whether any other node has ever been, or been asked to be, a member
 * @param members the last applied entry that names them
 */
record GroupDescriptor(
        int format,
        String name,
        String nodeId,
        List<Peer> firstPeers,
        boolean shared,
        @Nullable LogEntryProto members) {
    static final int FORMAT = 2;

    static GroupDescriptor create(String name, String nodeId, List<Peer> peers) {
        if (!peers.isEmpty() && peers.stream().noneMatch(peer -> peer.id().equals(nodeId))) {
            throw new IllegalArgumentException("The members of " + name + " do not include this node, " + nodeId);
        }
        return new GroupDescriptor(FORMAT, name, nodeId, List.copyOf(peers), peers.size() != 1, null);
    }

    static GroupDescriptor read(Path file) throws IOException {
        CheckedProperties fields = CheckedProperties.read(file, FORMAT);
        String name = fields.required("name");
        if (!file.endsWith(fileName(name))) {
            throw new DamagedFileException(file, "it names another group");
        }
        String members = fields.optional("members");
        return new GroupDescriptor(
                fields.format(),
                name,
                fields.required("node"),
                fields.withPrefix("peer.").entrySet().stream()
                        .map(peer -> new Peer(peer.getKey(), peer.getValue()))
                        .toList(),
                !fields.required("shared").equals("false"),
                members.isEmpty()
                        ? null
                        : LogEntryProto.parseFrom(Base64.getDecoder().decode(members)));
    }

    static String fileName(String group) {
        return idOf(group).getUuid() + ".group";
    }

    RaftGroupId groupId() {
        return idOf(name);
    }

    static RaftGroupId idOf(String name) {
        return RaftGroupId.valueOf(UUID.nameUUIDFromBytes(name.getBytes(UTF_8)));
    }

    GroupDescriptor asShared() {
        return new GroupDescriptor(format, name, nodeId, firstPeers, true, members);
    }

    GroupDescriptor withMembers(@Nullable LogEntryProto entry) {
        return new GroupDescriptor(FORMAT, name, nodeId, firstPeers, shared, entry);
    }

    void write(Path directory) throws IOException {
        Properties fields = new Properties();
        fields.setProperty("name", name);
        fields.setProperty("node", nodeId);
        fields.setProperty("shared", Boolean.toString(shared));
        firstPeers.forEach(peer -> fields.setProperty("peer." + peer.id(), peer.address()));
        if (members != null) {
            fields.setProperty("members", Base64.getEncoder().encodeToString(members.toByteArray()));
        }
        AtomicFiles.write(directory.resolve(fileName(name)), CheckedProperties.format(format, fields));
    }
}
