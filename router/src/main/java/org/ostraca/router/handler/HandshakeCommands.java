package org.ostraca.router.handler;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonObjectId;
import org.bson.BsonType;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.Product;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.wire.ClientConnection;
import org.ostraca.wire.Compression;

/** How a driver learns what it is talking to. */
final class HandshakeCommands {
    static final int SESSION_TIMEOUT_MINUTES = 30;

    private HandshakeCommands() {}

    static List<Command> rows() {
        Command hello = Command.of(
                        "hello",
                        Requirement.OPEN,
                        HandshakeCommands::hello,
                        Field.flag("helloOk"),
                        Field.flag("loadBalanced"),
                        Field.array("compression", BsonType.STRING),
                        Field.document("topologyVersion"),
                        Field.count("maxAwaitTimeMS"),
                        Field.string("saslSupportedMechs"),
                        Field.document("speculativeAuthenticate"))
                .withAnyOtherField()
                .with(Command.Trait.FOLLOWS_TRANSACTION);
        Command buildInfo = Command.immediate("buildInfo", Requirement.OPEN, invocation -> buildInfo())
                .withAnyOtherField()
                .with(Command.Trait.FOLLOWS_TRANSACTION);
        return List.of(
                hello,
                hello.alias("isMaster"),
                hello.alias("ismaster"),
                buildInfo,
                Command.immediate("ping", Requirement.OPEN, invocation -> Doc.doc())
                        .withAnyOtherField(),
                Command.immediate(
                        "isdbgrid", Requirement.OPEN, invocation -> Doc.doc().add("isdbgrid", 1)));
    }

    /** A client that knows this router waits its full time, unless the router stops: that error sends drivers elsewhere. */
    private static CompletableFuture<BsonDocument> hello(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        invocation.services().activity().greet(invocation.request().connection(), arguments.value("client"));
        BsonObjectId process = new BsonObjectId(invocation.services().activity().processId());
        boolean known =
                process.equals(arguments.documentOrEmpty("topologyVersion").get("processId"));
        long wait = known ? arguments.number("maxAwaitTimeMS", 0) : 0;
        if (wait > 0) {
            invocation.cost().awaitData();
        }
        CompletableFuture<Void> stopping = invocation.services().activity().stopping();
        CompletableFuture<?> due = wait == 0
                ? completedFuture(null)
                : waitOut(invocation.env(), wait, stopping, invocation.request().connection());
        return due.thenRun(() -> {
                    if (stopping.isDone()) {
                        throw ErrorCode.SHUTDOWN_IN_PROGRESS.error("This router is stopping");
                    }
                })
                .thenCompose(now -> LoginCommands.inHandshake(invocation))
                .thenApply(login -> Doc.doc()
                        .add(invocation.command().name().equals("hello") ? "isWritablePrimary" : "ismaster", true)
                        .add("helloOk", arguments.flag("helloOk") ? BsonBoolean.TRUE : null)
                        .add("msg", "isdbgrid")
                        .add("serviceId", arguments.flag("loadBalanced") ? process : null)
                        .add("topologyVersion", invocation.services().activity().topologyVersion())
                        .add("maxBsonObjectSize", BsonLimits.MAX_DOCUMENT_BYTES)
                        .add("maxMessageSizeBytes", BsonLimits.MAX_MESSAGE_BYTES)
                        .add("maxWriteBatchSize", BsonLimits.MAX_WRITE_BATCH_STATEMENTS)
                        .add("localTime", new BsonDateTime(invocation.env().hostMillis()))
                        .add("logicalSessionTimeoutMinutes", SESSION_TIMEOUT_MINUTES)
                        .addCount(
                                "connectionId",
                                invocation.request().connection().id())
                        .add("minWireVersion", 0)
                        .add("maxWireVersion", Product.MAX_WIRE_VERSION)
                        .add(
                                "compression",
                                arguments.value("compression") instanceof BsonArray offered
                                        ? Compression.negotiate(offered)
                                        : null)
                        .addAll(login)
                        .build());
    }

    /** The wait ends with its connection, timer and all, or clients that come and go would fill the heap. */
    private static CompletableFuture<?> waitOut(
            Env env, long millis, CompletableFuture<Void> stopping, ClientConnection connection) {
        CompletableFuture<Boolean> timer = env.completeOnTimeout(new CompletableFuture<Boolean>(), true, millis);
        return CompletableFuture.anyOf(timer, stopping, connection.closed()).thenRun(() -> timer.complete(false));
    }

    private static Doc buildInfo() {
        List<BsonInt32> numbers = Stream.of((Product.MONGODB_VERSION + ".0").split("\\.", -1))
                .map(part -> new BsonInt32(Integer.parseInt(part)))
                .toList();
        return Doc.doc()
                .add("version", Product.MONGODB_VERSION)
                .addArray("versionArray", numbers)
                .add("ostracaVersion", Product.VERSION)
                .addArray("modules", List.of())
                .add("bits", 64)
                .add("debug", false)
                .add("maxBsonObjectSize", BsonLimits.MAX_DOCUMENT_BYTES);
    }
}
