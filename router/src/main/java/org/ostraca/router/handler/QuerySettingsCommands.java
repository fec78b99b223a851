package org.ostraca.router.handler;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.shape.QueryShape;

/** Sets and removes what the cluster does with the queries of a shape. */
final class QuerySettingsCommands {
    private static final Coded NO_SETTINGS = () -> 8727502;
    private static final Coded ONLY_DEFAULTS = () -> 7746604;
    private static final Coded BY_ID = () -> 7746606;
    private static final Coded NO_SHAPE = () -> 7746402;
    private static final Coded TWO_HINTS = () -> 7746608;
    private static final Coded NO_DATABASE = () -> 8727500;
    private static final Coded NO_COLLECTION = () -> 8727501;
    private static final int HASH_DIGITS = 64;
    private static final Fields SETTINGS = Fields.of(
            Field.any("indexHints"), Field.bool("reject"), Field.any("comment"), Field.unsupported("queryFramework"));
    private static final Fields HINT = Fields.of(
            Field.document("ns").required(),
            Field.of("allowedIndexes", "an array", BsonType.ARRAY).required());
    private static final Fields NAMES = Fields.of(Field.string("db"), Field.string("coll"));

    private QuerySettingsCommands() {}

    static List<Command> rows() {
        Requirement allowed = Requirement.onCluster("querySettings");
        return Stream.of(
                        Command.pooled(
                                "setQuerySettings",
                                allowed,
                                QuerySettingsCommands::set,
                                Field.document("settings").required()),
                        Command.pooled("removeQuerySettings", allowed, invocation -> {
                            steer(invocation, List.of(hashOf(invocation)), RawDocument.EMPTY);
                            return Doc.doc();
                        }))
                .map(command -> command.with(Command.Trait.ADMIN))
                .toList();
    }

    private static Doc set(Invocation invocation) {
        String hash = hashOf(invocation);
        Arguments given = SETTINGS.check("settings", invocation.arguments().documentOrEmpty("settings"));
        if (invocation.arguments().nonEmpty("settings") == null) {
            throw NO_SETTINGS.error("settings cannot be empty. To remove them, use removeQuerySettings");
        }
        BsonDocument earlier = invocation
                .env()
                .await(invocation.cluster().topology())
                .steering()
                .getDocument(hash, RawDocument.EMPTY);
        BsonDocument settings = Doc.doc()
                .addAll(earlier.getDocument("settings", RawDocument.EMPTY))
                .addAll(invocation.arguments().documentOrEmpty("settings"))
                .build();
        if (given.has("indexHints")) {
            settings.put("indexHints", hints(requireNonNull(given.value("indexHints"))));
        }
        settings.remove("indexHints", new BsonArray());
        settings.remove("reject", BsonBoolean.FALSE);
        if (!settings.containsKey("indexHints") && !settings.containsKey("reject")) {
            throw ONLY_DEFAULTS.error("The settings would change nothing. To remove them, use removeQuerySettings");
        }
        Doc rule = Doc.doc()
                .add("queryShapeHash", hash)
                .add("settings", settings)
                .add(
                        "representativeQuery",
                        earlier.get(
                                "representativeQuery",
                                invocation.subject().isDocument() ? invocation.subject() : null));
        steer(invocation, List.of(), new BsonDocument(hash, rule.build()));
        return Doc.doc().addAll(rule.build());
    }

    private static BsonArray hints(BsonValue given) {
        BsonArray hints = new BsonArray();
        Set<Namespace> named = new HashSet<>();
        for (BsonValue each : given instanceof BsonArray several ? several : List.of(given)) {
            if (!(each instanceof BsonDocument hint)) {
                throw ErrorCode.FAILED_TO_PARSE.error("An index hint is a document with ns and allowedIndexes");
            }
            Arguments names = NAMES.check("ns", HINT.check("indexHints", hint).documentOrEmpty("ns"));
            if (!names.has("db") || !names.has("coll")) {
                throw (names.has("db") ? NO_COLLECTION : NO_DATABASE)
                        .error("The ns of an index hint needs db and coll");
            }
            if (!named.add(Namespace.of(names.string("db"), names.string("coll")))) {
                throw TWO_HINTS.error("There are two index hints for one collection");
            }
            if (!hint.getArray("allowedIndexes").stream().allMatch(QuerySettingsCommands::namesIndex)) {
                throw ErrorCode.FAILED_TO_PARSE.error("allowedIndexes lists indexes by name or by key pattern");
            }
            if (!hint.getArray("allowedIndexes").isEmpty()) {
                hints.add(hint);
            }
        }
        return hints;
    }

    static boolean namesIndex(BsonValue value) {
        return value.isString() || (value instanceof BsonDocument pattern && !pattern.isEmpty());
    }

    private static String hashOf(Invocation invocation) {
        if (invocation.subject() instanceof BsonString hash) {
            if (hash.getValue().length() != HASH_DIGITS) {
                throw ErrorCode.INVALID_LENGTH.error("A query shape's hash has " + HASH_DIGITS + " hexadecimal digits");
            }
            if (!hash.getValue().chars().allMatch(HexFormat::isHexDigit)) {
                throw ErrorCode.BAD_VALUE.error("A query shape's hash has only hexadecimal digits");
            }
            return hash.getValue().toUpperCase(Locale.ROOT);
        }
        if (!(invocation.subject() instanceof BsonDocument query)) {
            throw ErrorCode.TYPE_MISMATCH.error("Name a shape by a query or by its queryShapeHash");
        }
        if (!(query.get("$db") instanceof BsonString database)) {
            throw ErrorCode.IDL_FAILED_TO_PARSE.error("The query needs $db, its database's name");
        }
        QueryShape shape = QueryShape.of(database.getValue(), query);
        if (shape == null || !List.of("find", "distinct", "aggregate").contains(shape.command())) {
            throw NO_SHAPE.error("Query settings are for find, distinct and aggregate");
        }
        if (shape.command().equals("find")
                && shape.document()
                        .getDocument("filter")
                        .getDocument("_id", RawDocument.EMPTY)
                        .containsKey("$eq")) {
            throw BY_ID.error("A find by _id alone takes no query settings");
        }
        return shape.hash();
    }

    /** This router heeds the change from its next command on. */
    static void steer(Invocation invocation, List<String> removed, BsonDocument added) {
        invocation.env().await(invocation.cluster().change(new Ddl.Steer(removed, added)));
        invocation.env().await(invocation.cluster().topology());
    }
}
