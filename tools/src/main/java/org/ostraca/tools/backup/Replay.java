package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.tools.client.ChangeFeed;
import org.ostraca.tools.client.Digest;

/** A cluster at some time, from the last snapshot before it and the changes since. All files are checked before it exists. */
final class Replay implements Image, AutoCloseable {
    private final Archive snapshot;
    private final FileChannel versions;
    private final Map<Namespace, State> collections = new LinkedHashMap<>();
    private final long until;
    private List<BsonDocument> users;
    private List<BsonDocument> roles;
    private List<BsonDocument> procedures;

    /** @param unseenSince when documents arrived in it without events, or zero */
    private record State(
            Manifest.Collection definition, Manifest.@Nullable Contents base, Overlay overlay, long unseenSince) {
        State defined(Manifest.Collection other) {
            return new State(other, base, overlay, unseenSince);
        }
    }

    private Replay(Archive snapshot, long until) throws IOException {
        this.snapshot = snapshot;
        this.until = until;
        versions = FileChannel.open(
                Files.createTempFile("ostraca-restore-", ".bson"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        Manifest first = snapshot.manifest();
        users = first.users();
        roles = first.roles();
        procedures = first.procedures();
        Map<String, Manifest.Contents> contents =
                first.contents().stream().collect(Collectors.toMap(Manifest.Contents::namespace, Function.identity()));
        first.collections()
                .forEach(each -> collections.put(
                        each.namespace(),
                        new State(each, contents.get(each.namespace().toString()), new Overlay(versions), 0)));
    }

    static Replay until(BackupFolder folder, Instant time) throws IOException {
        NavigableSet<Long> snapshots = folder.checked().snapshots();
        long until = HybridClock.lastOf(time.toEpochMilli());
        Long from = snapshots.floor(until);
        if (from == null) {
            throw new IOException("Nothing was restored, since "
                    + (snapshots.isEmpty()
                            ? "no snapshot is finished yet"
                            : "the backup begins at " + Times.of(snapshots.first())));
        }
        Replay replay = new Replay(Archive.open(folder.snapshot(from)), until);
        try {
            BackupFolder.Reach reach = folder.follow(from, until, entry -> {
                long at = entry.getTimestamp("t").getValue();
                if (Timestamps.isAfter(at, from) && !Timestamps.isAfter(at, until)) {
                    replay.apply(entry, at);
                }
            });
            if (!Timestamps.isAfter(reach.until(), until) && !Times.of(from).equals(time)) {
                throw new IOException("Nothing was restored, since the changes reach only to "
                        + Times.of(reach.until()).minusMillis(1)
                        + (reach.obstacle() == null ? "" : ", after which " + reach.obstacle())
                        + ". --list shows the times that can be restored");
            }
            return replay;
        } catch (IOException | RuntimeException e) {
            replay.close();
            throw e;
        }
    }

    private void apply(BsonDocument entry, long time) throws IOException {
        String op = entry.getString("op").getValue();
        if (op.equals(ChangeRecorder.DEFINITIONS)) {
            define(entry);
        }
        if (!entry.containsKey("ns")) {
            return;
        }
        Namespace name = ChangeFeed.nameIn(entry, "ns");
        BsonDocument description = entry.getDocument("description", new BsonDocument());
        switch (op) {
            case ChangeRecorder.WRITE ->
                stateOf(name, time)
                        .overlay
                        .write(
                                entry.get("before") instanceof BsonBinary before
                                        ? Digest.fromBytes(before.getData())
                                        : null,
                                entry.getDocument("after", null));
            case "create" ->
                collections.putIfAbsent(
                        name, new State(Redefinition.created(name, description), null, new Overlay(versions), 0));
            case "drop" -> collections.remove(name);
            case "dropDatabase" ->
                collections.keySet().removeIf(each -> each.database().equals(name.database()));
            case "rename" -> {
                Namespace to = ChangeFeed.nameIn(entry, "to");
                State moved = stateOf(name, time);
                collections.remove(name);
                collections.put(to, moved.defined(moved.definition.named(to)));
            }
            default ->
                collections.computeIfPresent(
                        name, (same, state) -> state.defined(Redefinition.after(state.definition, op, description)));
        }
    }

    /** A collection that a transaction makes has no event of its own. A hidden one that is met here was filled unseen. */
    private State stateOf(Namespace name, long time) {
        return collections.computeIfAbsent(
                name,
                first -> new State(
                        Redefinition.created(name, new BsonDocument()),
                        null,
                        new Overlay(versions),
                        isHidden(name) ? time : 0));
    }

    private static boolean isHidden(Namespace name) {
        return name.isOutput() || name.collection().startsWith("system.");
    }

    private void define(BsonDocument entry) {
        if (entry.containsKey("definition")) {
            Manifest.Collection collection =
                    new Manifest.Collection(entry.getDocument("definition"), documents(entry, "indexes"));
            collections.put(
                    collection.namespace(), stateOf(collection.namespace(), 0).defined(collection));
        } else {
            users = documents(entry, "users");
            roles = documents(entry, "roles");
            procedures = documents(entry, "procedures");
            collections
                    .values()
                    .removeIf(state -> state.definition.isGlobalIndex()
                            && !entry.getArray("globalIndexes")
                                    .contains(new BsonString(
                                            state.definition.namespace().toString())));
        }
    }

    private static List<BsonDocument> documents(BsonDocument entry, String field) {
        return entry.getArray(field).stream().map(BsonValue::asDocument).toList();
    }

    /** Without the collections that change streams leave out, which are known only as they were at the snapshot. */
    @Override
    public Manifest manifest() {
        List<State> states = collections.entrySet().stream()
                .filter(each ->
                        !isHidden(each.getKey()) && !each.getKey().database().equals("admin"))
                .map(Map.Entry::getValue)
                .filter(state ->
                        !state.definition.isGlobalIndex() || collections.containsKey(state.definition.source()))
                .toList();
        return new Manifest(
                until,
                states.stream().map(State::definition).toList(),
                users,
                roles,
                states.stream()
                        .filter(state -> state.definition.hasDocuments())
                        .map(state -> new Manifest.Contents(
                                state.definition.namespace().toString(),
                                "",
                                (state.base == null ? 0 : state.base.documents()) + state.overlay.growth(),
                                new byte[0]))
                        .toList(),
                procedures);
    }

    private State stateOf(Manifest.Contents contents) {
        return requireNonNull(collections.get(Namespace.parse(contents.namespace())));
    }

    @Override
    public void checkWhole(Manifest.Contents contents) throws IOException {
        long since = stateOf(contents).unseenSince;
        if (since != 0) {
            throw new IOException("Nothing was restored, since " + contents.namespace() + " was replaced as a whole at "
                    + Times.of(since)
                    + ", and is in the backup again from the next snapshot on. Choose another time, or --exclude it");
        }
    }

    @Override
    public void read(Manifest.Contents contents, Consumer<RawBsonDocument> reader) throws IOException {
        State state = stateOf(contents);
        if (state.base != null) {
            snapshot.read(state.base, old -> state.overlay.pass(old, reader));
        }
        state.overlay.finish(reader);
    }

    @Override
    public void close() throws IOException {
        try (snapshot) {
            versions.close();
        }
    }
}
