package org.ostraca.router.handler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.planner.Query;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.Validator;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.security.Need;

/** Commands that check stored data, or sum it up. */
final class IntegrityCommands {
    private static final Coded CHUNKS_OUT_OF_ORDER = () -> 10040;
    private static final Fields API = Fields.of(
            Field.string("version").oneOf(ErrorCode.API_VERSION_ERROR, "1").required(),
            Field.bool("strict"),
            Field.bool("deprecationErrors"));

    private IntegrityCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.pooled(
                        "validate",
                        Requirement.onCollection("validate"),
                        IntegrityCommands::validate,
                        Field.flag("full"),
                        Field.flag("background"),
                        Field.flag("checkBSONConformance"),
                        Field.flag("scandata"),
                        Field.flag("metadata"),
                        Field.flag("repair")),
                Command.pooled(
                        "dbHash",
                        Requirement.onDatabase("dbHash"),
                        IntegrityCommands::hashDatabase,
                        Field.array("collections", BsonType.STRING)),
                Command.pooled(
                        "filemd5",
                        invocation -> List.of(Need.on("find", chunksOf(invocation))),
                        IntegrityCommands::hashFile,
                        Field.string("root")),
                Command.of(
                        "checkMetadataConsistency",
                        IntegrityCommands::metadataNeeds,
                        IntegrityCommands::checkMetadata,
                        Field.flag("checkIndexes"),
                        CursorCommands.OPTIONS),
                Command.pooled(
                        "validateDBMetadata",
                        invocation -> List.of(Need.onDatabase(
                                "validate",
                                invocation.arguments().has("db")
                                        ? invocation.arguments().string("db")
                                        : "")),
                        IntegrityCommands::checkApi,
                        Field.document("apiParameters").holding(API).required(),
                        Field.string("db"),
                        Field.string("collection")));
    }

    /** Every check is a full one, and runs beside the clients. */
    private static Doc validate(Invocation invocation) {
        if (invocation.arguments().flag("repair")) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "validate repairs nothing: drop and create an index that is not valid");
        }
        Namespace namespace = invocation.namespace();
        Operation operation = invocation.operation();
        Cluster cluster = invocation.cluster();
        Doc report = invocation.env().await(new Refusals(cluster, namespace, operation).retried(() -> cluster.existing(
                        namespace)
                .thenCompose(route -> invocation.services().pool().submit(() -> new Validator(
                                cluster, route, invocation.deadline())
                        .run()))));
        BsonValue validator = invocation
                .env()
                .await(cluster.existing(namespace))
                .collection()
                .options()
                .get("validator");
        long refused = validator == null
                ? 0
                : invocation
                        .env()
                        .await(invocation
                                .services()
                                .reads()
                                .readAll(
                                        namespace,
                                        operation,
                                        ReadSpec.of(Query.matching(Doc.doc()
                                                        .addArray("$nor", List.of(validator))
                                                        .build())
                                                .yielding(Query.Output.COUNT)),
                                        counts -> requireNonNull(counts.next())
                                                .getInt64(Query.VALUE)
                                                .getValue()));
        return report.addCount("nNonCompliantDocuments", refused);
    }

    /** As MongoDB's: of the documents' bytes in the order of {@code _id}, and then of the collections' hashes. */
    private static Doc hashDatabase(Invocation invocation) {
        Deadline clock = new Deadline(invocation.env(), 0);
        List<BsonValue> wanted =
                invocation.arguments().value("collections") instanceof BsonArray names ? names : List.of();
        Operation operation = invocation.operation();
        List<CollectionDefinition> collections =
                invocation.env().await(invocation.cluster().list(invocation.database())).collections().stream()
                        .filter(each -> each.kind().isStored()
                                && (wanted.isEmpty()
                                        || wanted.contains(
                                                new BsonString(each.namespace().collection()))))
                        .toList();
        collections.forEach(each -> operation.snapshot().cover(each.namespace()));
        Doc hashes = Doc.doc();
        Doc uuids = Doc.doc();
        MessageDigest all = md5();
        for (CollectionDefinition collection : collections) {
            Query inOrder = Query.matching(RawDocument.EMPTY).sorted(orderOf(collection.kind()));
            String hash =
                    hash(invocation, operation, collection.namespace(), inOrder, document -> RawDocument.of(document)
                            .toBytes());
            hashes.add(collection.namespace().collection(), hash);
            uuids.add(collection.namespace().collection(), new BsonBinary(collection.uuid()));
            all.update(hash.getBytes(UTF_8));
        }
        return Doc.doc()
                .add("collections", hashes)
                .add(
                        "capped",
                        Doc.strings(collections.stream()
                                .filter(each -> each.kind().keepsInsertionOrder())
                                .map(each -> each.namespace().collection())
                                .toList()))
                .add("uuids", uuids)
                .add("md5", HexFormat.of().formatHex(all.digest()))
                .addCount("timeMillis", clock.elapsedMillis());
    }

    private static @Nullable BsonDocument orderOf(CollectionKind kind) {
        Doc order = Doc.doc();
        if (kind instanceof TimeSeries series) {
            series.orderFields().forEach(field -> order.add(field, 1));
        }
        return kind.keepsInsertionOrder() ? null : order.add("_id", 1).build();
    }

    private static Namespace chunksOf(Invocation invocation) {
        return Namespace.of(
                invocation.database(),
                (invocation.arguments().has("root") ? invocation.arguments().string("root") : "fs") + ".chunks");
    }

    private static Doc hashFile(Invocation invocation) {
        Query chunks = Query.matching(new BsonDocument("files_id", new BsonDocument("$eq", invocation.subject())))
                .sorted(new BsonDocument("n", new BsonInt32(1)));
        AtomicInteger count = new AtomicInteger();
        String hash = hash(invocation, invocation.operation(), chunksOf(invocation), chunks, chunk -> {
            if (!(chunk.get("n") instanceof BsonNumber number)
                    || number.longValue() != count.getAndIncrement()
                    || !(chunk.get("data") instanceof BsonBinary data)) {
                throw CHUNKS_OUT_OF_ORDER.error(
                        "The file has chunks out of order: one is missing, repeated or without data");
            }
            return data.getData();
        });
        return Doc.doc().add("numChunks", count.get()).add("md5", hash);
    }

    private static String hash(
            Invocation invocation,
            Operation operation,
            Namespace namespace,
            Query query,
            Function<BsonDocument, byte[]> content) {
        return invocation
                .env()
                .await(invocation.services().reads().readAll(namespace, operation, ReadSpec.of(query), documents -> {
                    MessageDigest digest = md5();
                    for (BsonDocument document = documents.next(); document != null; document = documents.next()) {
                        digest.update(content.apply(document));
                    }
                    return HexFormat.of().formatHex(digest.digest());
                }));
    }

    private static MessageDigest md5() {
        try {
            return MessageDigest.getInstance("MD5");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static List<Need> metadataNeeds(Invocation invocation) {
        String action = "checkMetadataConsistency";
        if (invocation.subject().isString()) {
            return List.of(Need.on(action, invocation.namespace()));
        }
        return List.of(
                invocation.database().equals("admin")
                        ? Need.onCluster(action)
                        : Need.onDatabase(action, invocation.database()));
    }

    /** A shard accepts a route only if it has the catalog's definition, indexes included, and owns what the catalog gives it. */
    private static CompletableFuture<BsonDocument> checkMetadata(Invocation invocation) {
        String only = invocation.subject().isString() ? invocation.namespace().collection() : null;
        Cluster cluster = invocation.cluster();
        return cluster.list(only == null && invocation.database().equals("admin") ? null : invocation.database(), only)
                .thenCompose(listing -> invocation.services().pool().submit(() -> listing.collections().stream()
                        .flatMap(collection -> inconsistencies(cluster, listing.topology(), collection))
                        .toList()))
                .thenCompose(found -> CursorCommands.list(
                        invocation, invocation.database() + "." + (only == null ? "$cmd.aggregate" : only), found));
    }

    private static Stream<BsonDocument> inconsistencies(
            Cluster cluster, Topology topology, CollectionDefinition collection) {
        Env env = cluster.env();
        boolean idleBefore = env.await(cluster.jobs()).jobs().isEmpty();
        List<String> refusing = topology.owners(collection).entrySet().stream()
                .filter(owner -> env.await(cluster.ask(
                                owner.getKey(),
                                new ReadRequest.FindMark(Target.of(collection, owner.getValue()), ReadTime.LATEST))
                        .handle((mark, failure) -> {
                            if (failure != null && !GroupClient.isRefusal(OstracaException.from(failure))) {
                                throw OstracaException.from(failure);
                            }
                            return failure != null
                                    && OstracaException.from(failure).is(ErrorCode.STALE_CONFIG);
                        })))
                .map(Map.Entry::getKey)
                .toList();
        // While a job runs, shards are a step behind the catalog.
        boolean settled = !refusing.isEmpty()
                && idleBefore
                && env.await(cluster.jobs()).jobs().isEmpty()
                && env.await(cluster.lookup(collection.namespace()))
                        .filter(route -> route.collection().equals(collection)
                                && route.topology().buckets().equals(topology.buckets()))
                        .isPresent();
        return refusing.stream().filter(shard -> settled).map(shard -> Doc.doc()
                .add("type", "CollectionDefinitionMismatch")
                .add("description", "The shard does not have the collection as the catalog has it")
                .add(
                        "details",
                        Doc.doc()
                                .add("namespace", collection.namespace().toString())
                                .add("shard", shard))
                .build());
    }

    /** The indexes that MongoDB's Stable API leaves out, though Ostraca serves them under it. */
    private static Doc checkApi(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        boolean strict = BsonBoolean.TRUE.equals(
                arguments.documentOrEmpty("apiParameters").get("strict"));
        List<BsonDocument> errors = new ArrayList<>();
        for (CollectionDefinition collection : invocation
                .env()
                .await(invocation.cluster().list(arguments.has("db") ? arguments.string("db") : null))
                .collections()) {
            if (strict
                    && collection.kind().isStored()
                    && (!arguments.has("collection")
                            || arguments
                                    .string("collection")
                                    .equals(collection.namespace().collection()))) {
                collection.indexSpecs().stream()
                        .filter(index -> index.sparse() || index.textFields() != null)
                        .forEach(index -> errors.add(Doc.doc()
                                .add("ns", collection.namespace().toString())
                                .addAll(ErrorCode.API_STRICT_ERROR
                                        .error("The index '" + index.name() + "' is not in version 1 of the API")
                                        .toDocument())
                                .build()));
            }
        }
        return Doc.doc().addArray("apiVersionErrors", errors);
    }
}
