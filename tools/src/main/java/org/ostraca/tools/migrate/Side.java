package org.ostraca.tools.migrate;

import com.mongodb.MongoClientException;
import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.CommandCursor;
import org.ostraca.tools.client.Endpoint;

/** The source or the target. Reads are of the primary's committed data, which has all that a change stream has told of.
 *
 * @param fence runs just before each command and each write, and throws if that must not be sent
 */
record Side(MongoClient client, Runnable fence) implements AutoCloseable {
    private static final int BATCH_BYTES = 4 * 1024 * 1024;

    static Side connect(String role, String uri) {
        try {
            Endpoint endpoint = new Endpoint(uri.strip());
            return new Side(
                    endpoint.connect(settings -> settings.readPreference(ReadPreference.primary())
                            .readConcern(ReadConcern.MAJORITY)
                            .writeConcern(WriteConcern.MAJORITY)),
                    () -> {});
        } catch (MongoClientException | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    role + ": "
                            + String.valueOf(e.getMessage())
                                    .replace("--uri", role)
                                    .replace("--tlsCAFile", "tlsCAFile in the URI"),
                    e);
        }
    }

    BsonDocument run(String database, Doc command) {
        fence.run();
        return client.getDatabase(database).runCommand(command.build(), RawBsonDocument.class);
    }

    BsonDocument run(Namespace name, String command, Doc fields) {
        return run(name.database(), Doc.doc().add(command, name.collection()).addAll(fields.build()));
    }

    /** Zero on a standalone server. */
    long time() {
        return run("admin", Doc.doc().add("ping", 1))
                .getTimestamp("operationTime", new BsonTimestamp(0))
                .getValue();
    }

    Set<String> hosts() {
        return client.getClusterDescription().getServerDescriptions().stream()
                .map(server -> server.getAddress().toString())
                .collect(Collectors.toSet());
    }

    /** Those of these collections and views that it has. */
    Set<Namespace> present(Set<Namespace> names) {
        return names.stream()
                .map(Namespace::database)
                .distinct()
                .flatMap(database -> client.getDatabase(database).listCollectionNames().into(new ArrayList<>()).stream()
                        .map(name -> new Namespace(database, name)))
                .filter(names::contains)
                .collect(Collectors.toSet());
    }

    boolean isOstraca() {
        return run("admin", Doc.doc().add("buildInfo", 1)).containsKey("ostracaVersion");
    }

    /** All that a command's cursor gives. */
    List<BsonDocument> list(String database, Doc command) {
        try (ClientSession session = client.startSession()) {
            List<BsonDocument> documents = new ArrayList<>();
            MongoDatabase asked = client.getDatabase(database);
            new CommandCursor(
                            asked.runCommand(
                                    session, command.add("cursor", Doc.doc()).build(), RawBsonDocument.class),
                            (same, more) -> asked.runCommand(session, more.build(), RawBsonDocument.class))
                    .forEachRemaining(documents::add);
            return documents;
        }
    }

    MongoCollection<RawBsonDocument> collection(Namespace name) {
        return client.getDatabase(name.database()).getCollection(name.collection(), RawBsonDocument.class);
    }

    void drop(Namespace name) {
        fence.run();
        collection(name).drop();
    }

    void delete(Namespace name, BsonDocument filter) {
        fence.run();
        collection(name).deleteMany(filter);
    }

    /** The documents of a part, from an {@code _id} on. */
    FindIterable<RawBsonDocument> read(Namespace name, Part part) {
        FindIterable<RawBsonDocument> all = collection(name).find().batchSize(Part.DOCUMENTS / 10);
        if (part.natural()) {
            return part.filter().isEmpty()
                    ? all.sort(new BsonDocument("$natural", new BsonInt32(1)))
                    : all.filter(part.filter());
        }
        BsonDocument byId = new BsonDocument("_id", new BsonInt32(1));
        return all.hint(byId).sort(byId).min(part.from()).max(part.to());
    }

    /** Inserts the documents as they are, but for those that are there already. The consumer hears of each batch once it is stored. */
    void insert(Namespace name, Iterator<RawBsonDocument> documents, Consumer<List<RawBsonDocument>> stored) {
        List<RawBsonDocument> batch = new ArrayList<>();
        long bytes = 0;
        while (documents.hasNext()) {
            RawBsonDocument document = documents.next();
            if (bytes + document.getByteBuffer().remaining() > BATCH_BYTES || batch.size() == Part.DOCUMENTS / 10) {
                flush(name, batch, stored);
                bytes = 0;
            }
            batch.add(document);
            bytes += document.getByteBuffer().remaining();
        }
        flush(name, batch, stored);
    }

    private void flush(Namespace name, List<RawBsonDocument> batch, Consumer<List<RawBsonDocument>> stored) {
        if (!batch.isEmpty()) {
            write(name, "insert", Doc.doc().addArray("documents", batch).add("ordered", false));
            stored.accept(batch);
            batch.clear();
        }
    }

    void write(Namespace name, String command, Doc fields) {
        BsonDocument reply = run(
                name,
                command,
                fields.add("bypassDocumentValidation", true)
                        .add("bypassEmptyTsReplacement", true)
                        .add("writeConcern", Doc.doc().add("w", "majority")));
        Stream.concat(
                        reply.getArray("writeErrors", new BsonArray()).stream(),
                        Stream.ofNullable(reply.get("writeConcernError")))
                .map(BsonValue::asDocument)
                .filter(error -> error.getNumber("code").intValue() != ErrorCode.DUPLICATE_KEY.code())
                .findFirst()
                .ifPresent(error -> {
                    throw new MongoException(
                            error.getNumber("code").intValue(),
                            "The target refuses a document of " + name + ": "
                                    + error.getString("errmsg").getValue());
                });
    }

    @Override
    public void close() {
        client.close();
    }
}
