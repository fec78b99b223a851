package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNull;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.AccessCopy;
import org.ostraca.tools.client.ScriptCopy;

/** Puts an archive into a cluster of any shape. It fills {@link Drafts}, and changes nothing else until all are whole. */
public final class Restore {
    private static final int BATCH_BYTES = 4 * 1024 * 1024;
    private static final int BATCH_DOCUMENTS = 10_000;

    private final Connection cluster;
    private final Image image;
    private final Manifest manifest;
    private final Drafts drafts;
    private final Progress progress;

    /** Of the collections that it replaces. */
    private final Map<Namespace, BsonArray> zones = new HashMap<>();

    private final List<RawBsonDocument> batch = new ArrayList<>();
    private long batchBytes;
    private long done;

    /**
     * What was restored.
     *
     * @param keptAsTheyWere the users, roles and procedures that the cluster had already: one of the users is running the restore
     * @param leftOut the users who hold a role of another database, which neither this restore nor the cluster has
     * @param heldExpiries the commands that let TTL deletes begin
     */
    public record Report(
            Manifest manifest, List<String> keptAsTheyWere, List<String> leftOut, List<String> heldExpiries) {}

    private Restore(Connection cluster, Image image, Drafts drafts, Progress progress) {
        this.cluster = cluster;
        this.image = image;
        this.progress = progress;
        this.drafts = drafts;
        manifest = image.manifest();
    }

    /** With {@code drop}, it replaces the collections that have the archive's names. */
    public static Report read(String uri, Path file, boolean drop, Progress progress) throws IOException {
        return read(uri, file, drop, Choice.ALL, progress);
    }

    public static Report read(String uri, Path file, boolean drop, Choice choice, Progress progress)
            throws IOException {
        try (Archive archive = Archive.open(file)) {
            return read(uri, archive, drop, choice, progress);
        }
    }

    /** Restores a folder that a follower has written, as the cluster was at that time. */
    public static Report readAt(String uri, Path folder, Instant time, boolean drop, Choice choice, Progress progress)
            throws IOException {
        try (Replay replay = Replay.until(new BackupFolder(folder), time)) {
            return read(uri, replay, drop, choice, progress);
        }
    }

    private static Report read(String uri, Image whole, boolean drop, Choice choice, Progress progress)
            throws IOException {
        try (Connection cluster = new Connection(uri);
                Drafts drafts = new Drafts(cluster)) {
            Restore restore = new Restore(cluster, choice.of(whole, cluster.database()), drafts, progress);
            restore.checkRoom(drop);
            restore.restoreCollections(drop);
            List<String> keptProcedures = ScriptCopy.makeProcedures(cluster::run, restore.manifest.procedures(), drop);
            AccessCopy access = new AccessCopy(cluster::run);
            access.make(restore.manifest.roles(), restore.manifest.users());
            return new Report(
                    restore.manifest,
                    Stream.concat(keptProcedures.stream(), access.keptAsTheyWere().stream())
                            .toList(),
                    access.leftOut(),
                    choice.heldBack(whole.manifest(), restore.manifest));
        }
    }

    /** The commit checks this too, but only after all the work. */
    private void checkRoom(boolean drop) throws IOException {
        Set<Namespace> wanted = manifest.collections().stream()
                .map(Manifest.Collection::namespace)
                .collect(Collectors.toSet());
        List<Manifest.Collection> present = cluster.catalog().stream()
                .map(entry -> new Manifest.Collection(entry, List.of()))
                .toList();
        List<Namespace> taken = present.stream()
                .map(Manifest.Collection::namespace)
                .filter(wanted::contains)
                .toList();
        if (!drop && !taken.isEmpty()) {
            throw new IOException("The cluster has " + taken.size() + " of the archive's collections already, such as "
                    + taken.get(0) + ", and nothing was restored: --drop replaces them");
        }
        present.forEach(each -> zones.put(each.namespace(), each.definition().getArray("zones", new BsonArray())));
        for (Manifest.Collection index : present) {
            if (index.isGlobalIndex() && taken.contains(index.source()) && !taken.contains(index.namespace())) {
                throw new IOException("The global index " + index.namespace() + " is not in the archive and follows "
                        + index.source() + ", so nothing was restored: drop the index first");
            }
        }
    }

    private void restoreCollections(boolean drop) throws IOException {
        String outcome = "Nothing was restored";
        try {
            fillDrafts();
            List<String> committed = new ArrayList<>();
            for (String database : manifest.databases()) {
                outcome = (committed.isEmpty() ? "" : "The databases " + committed + " are restored. ")
                        + "The database " + database + " is wholly as it was, or wholly restored";
                drafts.commit(database, drop);
                committed.add(database);
            }
        } catch (IOException | MongoException | OstracaException e) {
            String cause = e instanceof MongoCommandException refusal
                    ? "the cluster refused, with error " + refusal.getCode() + ": " + refusal.getErrorMessage()
                    : String.valueOf(e.getMessage());
            throw new IOException(outcome + ": " + drafts.translate(cause), e);
        }
    }

    /** Triggers and limits come last, so that they do not hold up or refuse the documents that were within them. */
    private void fillDrafts() throws IOException {
        Map<String, Manifest.Collection> byName = manifest.collections().stream()
                .collect(Collectors.toMap(collection -> collection.namespace().toString(), Function.identity()));
        manifest.collections().stream()
                .filter(collection -> !collection.isGlobalIndex())
                .forEach(this::create);
        for (Manifest.Contents contents : manifest.contents()) {
            Manifest.Collection collection = requireNonNull(byName.get(contents.namespace()));
            image.read(contents, document -> add(collection, document));
            flush(collection);
        }
        manifest.collections().stream()
                .filter(Manifest.Collection::isGlobalIndex)
                .forEach(this::createGlobalIndex);
        for (Manifest.Collection collection : manifest.collections()) {
            Namespace name = drafts.of(collection.namespace());
            if (!collection.indexes().isEmpty()) {
                cluster.run(
                        name.database(),
                        Doc.doc().add("createIndexes", name.collection()).addArray("indexes", collection.indexes()));
            }
        }
        manifest.collections().forEach(this::createTriggers);
        for (Manifest.Collection collection : manifest.collections()) {
            if (collection.definition().get("quota") instanceof BsonDocument quota) {
                cluster.run(
                        collection.namespace().database(),
                        Doc.doc()
                                .add("customAction", "UpdateCollection")
                                .add(
                                        "collection",
                                        drafts.of(collection.namespace()).collection())
                                .addAll(quota));
            }
        }
    }

    private void create(Manifest.Collection collection) {
        Namespace name = drafts.add(collection.namespace());
        BsonDocument definition = collection.definition();
        cluster.run(
                name.database(), Doc.doc().add("create", name.collection()).addAll(definition.getDocument("options")));
        if (collection.isTimeSeries()) {
            // The index that it starts with is among the archive's, unless that was dropped.
            cluster.run(
                    name.database(),
                    Doc.doc().add("dropIndexes", name.collection()).add("index", "*"));
        }
        keepZones(collection);
        if (definition.containsKey("shardKey")) {
            cluster.run(
                    "admin",
                    keyed(Doc.doc().add("shardCollection", name.toString()), definition)
                            .add("globalId", definition.get("globalId")));
        }
    }

    /** The draft is pinned as the collection that it replaces is, so that its documents go to their zones. */
    private void keepZones(Manifest.Collection collection) {
        for (BsonValue zone :
                collection.isView() ? new BsonArray() : zones.getOrDefault(collection.namespace(), new BsonArray())) {
            cluster.run(
                    "admin",
                    Doc.doc()
                            .add(
                                    "updateZoneKeyRange",
                                    drafts.of(collection.namespace()).toString())
                            .addAll(zone.asDocument()));
        }
    }

    private void createTriggers(Manifest.Collection collection) {
        Namespace name = drafts.of(collection.namespace());
        for (BsonValue listed : collection.definition().getArray("triggers", new BsonArray())) {
            cluster.run(name.database(), ScriptCopy.createTrigger(name, listed.asDocument()));
        }
    }

    private void createGlobalIndex(Manifest.Collection index) {
        Namespace name = drafts.add(index.namespace());
        cluster.run(
                name.database(),
                keyed(Doc.doc().add("createGlobalIndex", name.collection()), index.definition())
                        .add("source", drafts.of(index.source()).collection())
                        .add(
                                "include",
                                index.definition().getDocument("globalIndex").get("include")));
        keepZones(index);
    }

    private static Doc keyed(Doc command, BsonDocument definition) {
        return command.add("key", definition.get("shardKey")).add("hierarchical", definition.get("hierarchical"));
    }

    private void add(Manifest.Collection collection, RawBsonDocument document) {
        int bytes = document.getByteBuffer().remaining();
        if (batchBytes + bytes > BATCH_BYTES || batch.size() == BATCH_DOCUMENTS) {
            flush(collection);
        }
        batch.add(document);
        batchBytes += bytes;
    }

    private void flush(Manifest.Collection collection) {
        if (batch.isEmpty()) {
            return;
        }
        Namespace name = drafts.of(collection.namespace());
        BsonDocument reply = cluster.runRetrying(
                name.database(),
                Doc.doc()
                        .add("insert", name.collection())
                        .addArray("documents", batch)
                        .add(
                                "ordered",
                                collection.definition().getDocument("options").containsKey("capped"))
                        .add("bypassDocumentValidation", true)
                        .add("bypassEmptyTsReplacement", true));
        if (reply.get("writeErrors") instanceof BsonArray errors) {
            throw OstracaException.fromDocument(errors.get(0).asDocument());
        }
        done += batch.size();
        progress.reached(done, manifest.documents());
        batch.clear();
        batchBytes = 0;
    }
}
