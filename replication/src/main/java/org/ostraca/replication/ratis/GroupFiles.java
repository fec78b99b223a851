package org.ostraca.replication.ratis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.thirdparty.com.google.protobuf.InvalidProtocolBufferException;
import org.apache.ratis.util.FileUtils;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.Generations;
import org.ostraca.replication.Position;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.StoredLog;
import org.ostraca.replication.Voters;
import org.ostraca.replication.lease.Applier;

/** One group's files, while Ratis does not have them open. The package's description lists them. */
public final class GroupFiles implements StoredLog {
    private static final Pattern TERM = Pattern.compile("(?m)^term=(\\d{1,18})\n");
    private static final Pattern VOTE = Pattern.compile("(?m)^votedFor=([\\w-]{0,64})\n");

    private final Path directory;
    private final String name;
    private final Path root;
    private final Path current;
    private final Path descriptorFile;
    private final Path voteFile;
    private final Path membersFile;
    private final CheckpointStore checkpoints;

    /** Use {@link StoredLog#of}. */
    public GroupFiles(Path directory, String name) {
        this.directory = directory;
        this.name = name;
        root = directory.resolve(GroupDescriptor.idOf(name).getUuid().toString());
        current = root.resolve("current");
        descriptorFile = directory.resolve(GroupDescriptor.fileName(name));
        voteFile = current.resolve("raft-meta");
        membersFile = current.resolve("raft-meta.conf");
        checkpoints = new CheckpointStore(root);
    }

    /** See {@link StoredLog#groups}. */
    /** The groups in a host's directory. One whose files no longer tell its name is found if it is a candidate. */
    public static NavigableSet<String> groups(Path directory, Collection<String> candidates) throws IOException {
        NavigableSet<String> groups = new TreeSet<>();
        for (Path file : Directories.list(directory, ".*\\.group")) {
            GroupDescriptor descriptor = unlessDamaged(() -> GroupDescriptor.read(file));
            if (descriptor != null) {
                groups.add(descriptor.name());
            }
        }
        candidates.stream()
                .filter(group -> new GroupFiles(directory, group).exists())
                .forEach(groups::add);
        return groups;
    }

    boolean exists() {
        return Files.exists(descriptorFile) || Files.exists(root);
    }

    Path hardStateFile() {
        return root.resolveSibling(root.getFileName() + ".state");
    }

    void create(GroupDescriptor descriptor) throws IOException {
        AtomicFiles.write(hardStateFile(), HardState.NEW.toBytes());
        descriptor.write(directory);
    }

    GroupDescriptor descriptor() throws IOException {
        return GroupDescriptor.read(descriptorFile);
    }

    /** The files as they are once a crash is repaired and format 1 upgraded. */
    private record Examined(GroupDescriptor descriptor, HardState state, LogRecovery log) {}

    @Override
    public void verify(Position applied) throws IOException {
        examine(applied.index());
    }

    private Examined examine(long appliedIndex) throws IOException {
        GroupDescriptor descriptor = descriptor();
        boolean tracked = descriptor.format() == GroupDescriptor.FORMAT;
        HardState state = tracked ? HardState.read(hardStateFile()) : readRatisVote();
        long checkpointIndex = checkpointIndex();
        // What a lone member applied, it had synced. Others may be ahead of their log through a received checkpoint.
        long synced = descriptor.shared() ? state.syncedIndex() : Math.max(state.syncedIndex(), appliedIndex);
        LogRecovery log = LogRecovery.examine(current, checkpointIndex, synced, tracked);
        if (state.term() < log.lastTerm()) {
            throw new DamagedFileException(tracked ? hardStateFile() : voteFile, "its term is below that of the log");
        }
        if (!tracked) {
            boolean inLog = checkpointIndex == Position.START.index() && !Files.exists(membersFile);
            descriptor = descriptor.withMembers(inLog ? null : readRatisMembers());
        }
        return new Examined(descriptor, state.syncedTo(log.lastIndex()), log);
    }

    private HardState readRatisVote() throws IOException {
        String text = new String(DamagedFileException.read(voteFile), ISO_8859_1).replace("\r", "");
        Matcher term = TERM.matcher(text);
        Matcher vote = VOTE.matcher(text);
        if (!term.find() || !vote.find()) {
            throw new DamagedFileException(voteFile, "it holds no term and vote");
        }
        return new HardState(Position.START.index(), Long.parseLong(term.group(1)), vote.group(1));
    }

    private LogEntryProto readRatisMembers() throws IOException {
        try {
            LogEntryProto entry = LogEntryProto.parseFrom(DamagedFileException.read(membersFile));
            if (entry.getConfigurationEntry().getPeersCount() == 0) {
                throw new DamagedFileException(membersFile, "it names no members");
            }
            return entry;
        } catch (InvalidProtocolBufferException e) {
            throw new DamagedFileException(membersFile, String.valueOf(e.getMessage()));
        }
    }

    @Override
    public long checkpointIndex() throws IOException {
        Path checkpoint = checkpoint();
        return checkpoint == null
                ? Position.START.index()
                : CheckpointStore.labelOf(checkpoint).getIndex();
    }

    /**
     * Repairs what a crash has left, and upgrades format 1. Each step can be repeated.
     *
     * @throws DamagedFileException before anything is changed
     */
    GroupDescriptor recover(Position applied) throws IOException {
        Examined found = examine(applied.index());
        found.log.repair();
        AtomicFiles.write(hardStateFile(), found.state.toBytes());
        if (!found.descriptor.equals(descriptor())) {
            found.descriptor.write(directory);
        }
        writeRatisFiles(found.descriptor);
        return found.descriptor;
    }

    /** Ratis reads these two as it starts, and trusts them. Neither holds anything that is not kept elsewhere. */
    private void writeRatisFiles(GroupDescriptor descriptor) throws IOException {
        Files.createDirectories(current);
        Files.writeString(voteFile, "term=0\nvotedFor=\n");
        LogEntryProto members = descriptor.members();
        if (members == null) {
            Files.deleteIfExists(membersFile);
        } else {
            Files.write(membersFile, members.toByteArray());
        }
    }

    @Override
    public @Nullable Path checkpoint() throws IOException {
        return checkpoints.find();
    }

    @Override
    public @Nullable Boolean isLone() throws IOException {
        LogEntryProto entry = unlessDamaged(this::readRatisMembers);
        GroupDescriptor descriptor = unlessDamaged(this::descriptor);
        if (descriptor != null && (!descriptor.shared() || entry == null)) {
            return !descriptor.shared();
        }
        if (entry == null) {
            return null;
        }
        RaftConfigurationProto members = entry.getConfigurationEntry();
        return members.getPeersCount() == 1 && members.getOldPeersCount() == 0;
    }

    @Override
    public boolean isComplete() throws IOException {
        List<Segment> segments = Segment.list(current);
        return segments.isEmpty() ? checkpoint() == null : segments.get(0).firstIndex() == 0;
    }

    @Override
    public Loss loss(boolean fromCheckpoint) throws IOException {
        List<Segment> segments = Segment.list(current);
        long base = Position.START.index();
        if (fromCheckpoint) {
            base = checkpoint() != null || segments.isEmpty()
                    ? checkpointIndex()
                    : segments.get(0).firstIndex() - 1;
        }
        return LogRemains.replay(segments, base, entry -> {}).loss(hardStateIfIntact());
    }

    private @Nullable HardState hardStateIfIntact() throws IOException {
        return unlessDamaged(() -> HardState.read(hardStateFile()));
    }

    @Override
    public Summary summarize() throws IOException {
        Examined found = examine(Position.START.index());
        List<Segment> segments = Segment.list(current);
        LogEntryProto members = found.descriptor.members();
        for (Segment segment : segments) {
            for (LogEntryProto entry : segment.read().entries()) {
                if (entry.hasConfigurationEntry() && (members == null || entry.getIndex() > members.getIndex())) {
                    members = entry;
                }
            }
        }
        Voters voters = members == null
                ? new Voters(found.descriptor.firstPeers(), List.of())
                : new Voters(
                        peersOf(members.getConfigurationEntry().getPeersList()),
                        peersOf(members.getConfigurationEntry().getOldPeersList()));
        return new Summary(
                voters,
                found.state.term(),
                found.log.lastIndex(),
                LogRemains.replay(segments, checkpointIndex(), entry -> {}).ceiling());
    }

    private static List<Peer> peersOf(List<RaftPeerProto> peers) {
        return peers.stream()
                .map(peer -> new Peer(peer.getId().toStringUtf8(), peer.getAddress()))
                .toList();
    }

    @Override
    public void secede(long nowMillis) throws IOException {
        recover(Position.START);
        HardState state = HardState.read(hardStateFile());
        // It promises no entry any more, so a log that salvage has half replaced does not pass for damaged.
        AtomicFiles.write(
                hardStateFile(),
                new HardState(Position.START.index(), Generations.firstTermAfter(state.term(), nowMillis), "")
                        .toBytes());
    }

    @Override
    public Loss salvage(String nodeId, ReplicatedState state) throws IOException {
        List<Segment> segments = Segment.list(current);
        HardState promised = hardStateIfIntact();
        Peer self = new Peer(nodeId, ownAddress(nodeId));
        Applier applier = new Applier(SystemEnv.INSTANCE, state, failure -> {
            throw new IllegalStateException("The log of " + name + " cannot be applied: " + failure, failure);
        });
        LogRemains remains = LogRemains.replay(
                segments,
                state.position().index(),
                entry -> applier.apply(
                        entry.getTerm(),
                        entry.getIndex(),
                        () -> Fragments.decode(entry.getStateMachineLogEntry().getLogData())));
        Position kept = state.position();
        checkpoints.replaceAll(TermIndex.valueOf(kept.term(), kept.index()), state);
        for (Segment segment : segments) {
            Files.delete(segment.file());
        }
        AtomicFiles.sync(Files.createDirectories(current));
        long term = Math.max(Math.max(kept.term(), remains.highestTerm()), promised == null ? 0 : promised.term());
        AtomicFiles.write(hardStateFile(), new HardState(kept.index(), term, "").toBytes());
        GroupDescriptor.create(name, nodeId, List.of(self)).write(directory);
        Loss loss = remains.loss(promised);
        return new Loss(loss.entries(), loss.exact(), kept.ceiling());
    }

    /** It matters only once the group gains another member. */
    private String ownAddress(String nodeId) throws IOException {
        GroupDescriptor descriptor = unlessDamaged(this::descriptor);
        LogEntryProto members = descriptor != null && descriptor.members() != null
                ? descriptor.members()
                : unlessDamaged(this::readRatisMembers);
        return members == null
                ? ""
                : members.getConfigurationEntry().getPeersList().stream()
                        .filter(peer -> peer.getId().toStringUtf8().equals(nodeId))
                        .map(RaftPeerProto::getAddress)
                        .findFirst()
                        .orElse("");
    }

    /** May run while Ratis has the log open, and purges it. */
    void verifyFinishedSegments() throws IOException {
        for (Segment segment : Segment.list(current)) {
            if (!segment.isOpen()) {
                Segment.Contents contents = unlessDamaged(segment::read);
                boolean whole =
                        contents != null && contents.unbroken() == segment.lastIndex() - segment.firstIndex() + 1;
                if (!whole && Files.exists(segment.file())) {
                    throw new DamagedFileException(segment.file(), "an entry is broken or missing");
                }
            }
        }
    }

    @Override
    public void erase() throws IOException {
        if (Files.deleteIfExists(descriptorFile)) {
            AtomicFiles.sync(directory);
        }
        FileUtils.deleteFully(root);
        Files.deleteIfExists(hardStateFile());
        AtomicFiles.sync(Files.createDirectories(directory));
    }

    private interface Reading<T> {
        T read() throws IOException;
    }

    private static <T> @Nullable T unlessDamaged(Reading<T> reading) throws IOException {
        try {
            return reading.read();
        } catch (DamagedFileException e) {
            return null;
        }
    }
}
