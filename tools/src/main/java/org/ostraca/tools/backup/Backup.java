package org.ostraca.tools.backup;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.tools.client.Failures;

/**
 * Writes one snapshot of a live cluster to an archive. It opens a cursor on every collection at one time before it reads
 * any, since a cursor keeps its snapshot through all moves and for as long as it takes.
 */
public final class Backup {
    private static final int MAX_TRIES = 10;
    private static final long PAUSE_MILLIS = 1_000;
    private static final long KEEP_ALIVE_MILLIS = 60_000;

    private final Connection cluster;
    private final Progress progress;
    private final Map<Namespace, RawBsonDocument> cursors = new LinkedHashMap<>();
    private final Deadline sinceKeptAlive = new Deadline(SystemEnv.INSTANCE, 0);
    private long clusterTime;
    private long began;
    private long total;
    private long done;

    private Backup(Connection cluster, Progress progress) {
        this.cluster = cluster;
        this.progress = progress;
    }

    /** It begins anew if a node that it reads from stops, since a snapshot ends with its cursors. */
    public static Manifest write(String uri, Path file, Progress progress) throws IOException {
        new Connection(uri).close();
        for (int tries = 1; ; tries++) {
            try {
                return writeOnce(uri, file, progress);
            } catch (MongoException e) {
                if (tries == MAX_TRIES || !Failures.passes(e)) {
                    throw e;
                }
                SystemEnv.INSTANCE.sleep(PAUSE_MILLIS);
            }
        }
    }

    private static Manifest writeOnce(String uri, Path file, Progress progress) throws IOException {
        try (Archive.Draft archive = new Archive.Draft(file);
                Connection cluster = new Connection(uri)) {
            Backup backup = new Backup(cluster, progress);
            Manifest definitions = backup.openSnapshot();
            for (Map.Entry<Namespace, RawBsonDocument> cursor : backup.cursors.entrySet()) {
                archive.add(cursor.getKey(), backup.counting(cluster.read(cursor.getValue())));
            }
            return archive.finish(backup.clusterTime != 0 ? backup.clusterTime : backup.began, definitions);
        }
    }

    /** Definitions have no snapshot, so they must be the same before and after the cursors are opened. */
    private Manifest openSnapshot() throws IOException {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            try {
                began = cluster.time();
                Manifest before = cluster.definitions();
                String database = cluster.database();
                if (database != null && before.collections().isEmpty()) {
                    throw Manifest.nothingIn(database, "the cluster");
                }
                openCursors(before);
                if (before.equals(cluster.definitions())) {
                    return before;
                }
            } catch (MongoCommandException e) {
                if (e.getCode() != ErrorCode.SNAPSHOT_TOO_OLD.code()
                        && e.getCode() != ErrorCode.NAMESPACE_NOT_FOUND.code()) {
                    throw e;
                }
            }
            cluster.killCursors();
        }
        throw new IOException("Collections kept being created, changed or moved as the backup began: try again");
    }

    private void openCursors(Manifest definitions) {
        List<Namespace> stored = definitions.collections().stream()
                .filter(Manifest.Collection::hasDocuments)
                .map(Manifest.Collection::namespace)
                .toList();
        // Counting asks every shard, which also takes the router's clock past all that any router has acknowledged.
        total = stored.stream()
                .mapToLong(name -> cluster.run(name.database(), Doc.doc().add("count", name.collection()))
                        .getNumber("n")
                        .longValue())
                .sum();
        cursors.clear();
        clusterTime = 0;
        for (Namespace name : stored) {
            Doc concern = Doc.doc()
                    .add("level", "snapshot")
                    .add("atClusterTime", clusterTime == 0 ? null : new BsonTimestamp(clusterTime));
            RawBsonDocument reply = cluster.run(
                    name.database(),
                    Doc.doc()
                            .add("find", name.collection())
                            .add("batchSize", 0)
                            .add("noCursorTimeout", true)
                            .add("readConcern", concern));
            clusterTime =
                    reply.getDocument("cursor").getTimestamp("atClusterTime").getValue();
            cursors.put(name, reply);
        }
    }

    private Iterator<RawBsonDocument> counting(Iterator<RawBsonDocument> documents) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return documents.hasNext();
            }

            @Override
            public RawBsonDocument next() {
                if (sinceKeptAlive.elapsedMillis() > KEEP_ALIVE_MILLIS) {
                    cluster.keepAlive();
                    sinceKeptAlive.restart(0);
                }
                progress.reached(++done, Math.max(done, total));
                return documents.next();
            }
        };
    }
}
