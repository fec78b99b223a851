package org.ostraca.tools.backup;

import com.mongodb.ClientSessionOptions;
import com.mongodb.ConnectionString;
import com.mongodb.MongoException;
import com.mongodb.MongoSocketException;
import com.mongodb.ServerAddress;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.model.changestream.FullDocument;
import com.mongodb.client.model.changestream.FullDocumentBeforeChange;
import com.mongodb.connection.ClusterDescription;
import com.mongodb.connection.ServerDescription;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.ChangeFeed;
import org.ostraca.tools.client.CommandCursor;
import org.ostraca.tools.client.Endpoint;
import org.ostraca.tools.client.SearchIndexCopy;

/** One session on one router. Cursors live on the router that opened them, so of several in a URI it keeps to the first that answers. */
final class Connection implements AutoCloseable {
    /** One for the session, and one for what must not wait behind it. */
    private static final int CONNECTIONS = 2;

    private final AtomicReference<@Nullable ServerAddress> router = new AtomicReference<>();
    private final MongoClient client;
    private final ClientSession session;
    private final @Nullable String database;

    Connection(String uri) {
        Endpoint endpoint = new Endpoint(uri);
        ConnectionString given = endpoint.address();
        database = given.getDatabase();
        if (given.getCollection() != null) {
            throw new IllegalArgumentException(
                    "The URI can name a database, but not a collection: " + database + "." + given.getCollection());
        }
        client = endpoint.connect(settings -> settings.applyToConnectionPoolSettings(
                        pool -> pool.minSize(0).maxSize(CONNECTIONS))
                .applyToClusterSettings(cluster -> cluster.serverSelector(this::keepToOne)));
        session = client.startSession(
                ClientSessionOptions.builder().causallyConsistent(false).build());
    }

    private List<ServerDescription> keepToOne(ClusterDescription cluster) {
        List<ServerDescription> answering = cluster.getServerDescriptions().stream()
                .filter(ServerDescription::isOk)
                .toList();
        answering.forEach(each -> router.compareAndSet(null, each.getAddress()));
        return answering.stream()
                .filter(each -> each.getAddress().equals(router.get()))
                .toList();
    }

    /** The one that the URI names, to which the work is limited. */
    @Nullable
    String database() {
        return database;
    }

    /** Any thread may call this. */
    void runWithoutSession(String database, Doc command) {
        client.getDatabase(database).runCommand(command.build());
    }

    RawBsonDocument run(String database, Doc command) {
        return client.getDatabase(database).runCommand(session, command.build(), RawBsonDocument.class);
    }

    /** Sends a write so that it applies once, however often a failover makes it go. */
    RawBsonDocument runRetrying(String database, Doc command) {
        command.add("txnNumber", session.getServerSession().advanceTransactionNumber());
        for (int tries = 1; ; tries++) {
            try {
                return run(database, command);
            } catch (MongoException e) {
                if (tries == 3 || !(e.hasErrorLabel("RetryableWriteError") || e instanceof MongoSocketException)) {
                    throw e;
                }
            }
        }
    }

    /** Keeps the cursors that wait their turn. */
    void keepAlive() {
        run(
                "admin",
                Doc.doc()
                        .addArray(
                                "refreshSessions",
                                List.of(session.getServerSession().getIdentifier())));
    }

    /** All that a command's cursor gives, fetched as it is needed. */
    Iterator<RawBsonDocument> read(RawBsonDocument firstReply) {
        return new CommandCursor(firstReply, this::run);
    }

    List<BsonDocument> list(String database, Doc command) {
        List<BsonDocument> documents = new ArrayList<>();
        read(run(database, command.add("cursor", Doc.doc()))).forEachRemaining(documents::add);
        return documents;
    }

    /** Every collection and view within the URI's limit, as {@code $listClusterCatalog} describes it. */
    List<BsonDocument> catalog() {
        return list(
                        database == null ? "admin" : database,
                        Doc.doc()
                                .add("aggregate", 1)
                                .add("pipeline", BsonArray.parse("[{$listClusterCatalog: {}}, {$unset: 'shards'}]")))
                .stream()
                // Asked of admin, it lists every database.
                .filter(entry ->
                        database == null || entry.getString("db").getValue().equals(database))
                .toList();
    }

    /** Ends the session's cursors. */
    void killCursors() {
        run(
                "admin",
                Doc.doc()
                        .addArray(
                                "killSessions",
                                List.of(session.getServerSession().getIdentifier())));
    }

    @Override
    public void close() {
        session.close();
        client.close();
    }

    /** Within the URI's limit, and without contents. */
    Manifest definitions() {
        List<Manifest.Collection> collections = new ArrayList<>();
        List<BsonDocument> procedures = new ArrayList<>();
        for (BsonDocument listed : catalog()) {
            Namespace name = Namespace.parse(listed.getString("ns").getValue());
            BsonDocument entry = !listed.containsKey("triggers")
                    ? listed
                    : Doc.doc()
                            .addAll(listed)
                            .addArray(
                                    "triggers",
                                    list(
                                            name.database(),
                                            Doc.doc().add("listTriggers", 1).add("collection", name.collection())))
                            .build();
            Manifest.Collection bare = new Manifest.Collection(entry, List.of());
            if (name.holdsProcedures()) {
                list(name.database(), Doc.doc().add("listProcedures", 1))
                        .forEach(procedure -> procedures.add(Doc.doc()
                                .add("db", name.database())
                                .addAll(procedure)
                                .build()));
            } else if (!name.listsViews()) {

                collections.add(bare.isView() ? bare : new Manifest.Collection(entry, indexesOf(name, listed)));
            }
        }
        return new Manifest(
                0,
                collections,
                access("usersInfo", "showCredentials", "users"),
                access("rolesInfo", "showPrivileges", "roles"),
                List.of(),
                procedures);
    }

    /** The first index is that on {@code _id}, which a collection has by itself. A time series has none. */
    private List<BsonDocument> indexesOf(Namespace name, BsonDocument listed) {
        List<BsonDocument> search = listed.containsKey(SearchIndexCopy.LISTED)
                ? list(name.database(), SearchIndexCopy.listing(name))
                : List.of();
        return Stream.concat(
                        list(name.database(), Doc.doc().add("listIndexes", name.collection())).stream()
                                .skip(new Manifest.Collection(listed, List.of()).isTimeSeries() ? 0 : 1),
                        search.stream().map(SearchIndexCopy::specOf))
                .toList();
    }

    private List<BsonDocument> access(String command, String option, String field) {
        Doc which = database == null
                ? Doc.doc().add(command, Doc.doc().add("forAllDBs", true))
                : Doc.doc().add(command, 1);
        return run(database == null ? "admin" : database, which.add(option, true)).getArray(field).stream()
                .map(BsonValue::asDocument)
                .toList();
    }

    /** A time after all that this session has seen, and that its router has acknowledged. */
    long time() {
        return run("admin", Doc.doc().add("ping", 1))
                .getTimestamp("operationTime")
                .getValue();
    }

    /** It stays the same for as long as the cluster exists. */
    String id() {
        return read(run("config", Doc.doc().add("find", "version")))
                .next()
                .getObjectId("clusterId")
                .getValue()
                .toHexString();
    }

    /** Of all changes, with both versions of each document. */
    ChangeFeed watch(@Nullable BsonDocument after) {
        return new ChangeFeed(
                client.watch(Stream.of("{$unset: 'updateDescription'}", "{$changeStreamSplitLargeEvent: {}}")
                                .map(BsonDocument::parse)
                                .toList())
                        .fullDocument(FullDocument.REQUIRED)
                        .fullDocumentBeforeChange(FullDocumentBeforeChange.REQUIRED)
                        .showExpandedEvents(true),
                after);
    }
}
