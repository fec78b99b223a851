package org.ostraca.router.handler;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.index.IndexSpec;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.EncryptKeywords;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageParser;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.option.TimeSeriesOptions;

/** Checks the options of {@code create} and {@code collMod}, and gives them the form that the catalog keeps. */
final class CollectionOptions {
    static final long MAX_CAPPED_BYTES = 1L << 50;
    private static final String IMAGES = "changeStreamPreAndPostImages";
    private static final String EXPIRY = "expireAfterSeconds";
    private static final List<String> VALIDATION = List.of("validator", "validationLevel", "validationAction");

    private static final List<String> NOT_FOR_TIME_SERIES = List.of(
            "validator",
            "validationLevel",
            "validationAction",
            "viewOn",
            "pipeline",
            "size",
            "max",
            "idIndex",
            "autoIndexId",
            "clusteredIndex",
            IMAGES);
    private static final Fields CLUSTERED = Fields.of(
            Field.document("key").required(), Field.flag("unique").required(), Field.string("name"), Field.number("v"));

    private static final Fields INDEX_CHANGE = Fields.of(
            Field.string("name"),
            Field.document("keyPattern"),
            Field.count(EXPIRY),
            Field.flag("hidden"),
            Field.flag("unique"),
            Field.flag("prepareUnique"));

    private static final List<Field> SHARED = List.of(
            Field.document("validator"),
            Field.string("validationLevel").oneOf(ErrorCode.BAD_VALUE, "off", "strict", "moderate"),
            Field.string("validationAction").oneOf(ErrorCode.BAD_VALUE, "error", "warn"),
            Field.string("viewOn"),
            Field.array("pipeline", BsonType.DOCUMENT, true),
            Field.document(IMAGES).holding(Fields.of(Field.bool("enabled").required())),
            Field.document(TimeSeries.OPTION));

    private CollectionOptions() {}

    static Field[] ofCreate() {
        return sharedAnd(
                Field.flag("capped"),
                Field.positive("size").atMost(MAX_CAPPED_BYTES),
                Field.number("max").atMost(Integer.MAX_VALUE),
                Field.document("collation"),
                Field.document("idIndex"),
                Field.of(
                                "clusteredIndex",
                                "a document",
                                BsonType.DOCUMENT,
                                BsonType.BOOLEAN,
                                BsonType.INT32,
                                BsonType.INT64,
                                BsonType.DOUBLE,
                                BsonType.DECIMAL128)
                        .notNull(),
                Field.number(EXPIRY),
                // These tune MongoDB's storage engine, and dumps carry them.
                Field.number("flags"),
                Field.flag("autoIndexId"),
                Field.document("storageEngine"),
                Field.document("indexOptionDefaults"),
                Field.unsupported("encryptedFields"));
    }

    static Field[] ofModify() {
        return sharedAnd(
                Field.positive("cappedSize").atMost(MAX_CAPPED_BYTES),
                Field.number("cappedMax").atMost(Integer.MAX_VALUE),
                Field.document("index").holding(INDEX_CHANGE),
                Field.of(
                        EXPIRY,
                        "a number or \"off\"",
                        BsonType.STRING,
                        BsonType.INT32,
                        BsonType.INT64,
                        BsonType.DOUBLE,
                        BsonType.DECIMAL128),
                Field.flag("dryRun"),
                // A restore sets it. Measurements of any types can share a collection here.
                Field.bool("timeseriesBucketsMayHaveMixedSchemaData"),
                QuotaCommands.THROTTLE,
                QuotaCommands.LOGICAL_SHARD_BYTES);
    }

    private static Field[] sharedAnd(Field... own) {
        return Stream.concat(SHARED.stream(), Stream.of(own)).toArray(Field[]::new);
    }

    static BsonDocument forCreate(Env env, Namespace namespace, Arguments arguments) {
        Collation collation = Collation.parse(arguments.documentOrEmpty("collation"));
        BsonDocument spelledOut = collation.isSimple() ? null : collation.toDocument();
        if (arguments.has(TimeSeries.OPTION)) {
            return forTimeSeries(env, arguments, spelledOut);
        }
        BsonDocument clustered = clusteredIndex(arguments);
        boolean images =
                BsonBoolean.TRUE.equals(arguments.documentOrEmpty(IMAGES).get("enabled"));
        require(
                arguments.flag("capped") ? arguments.has("size") : !arguments.has("size") && !arguments.has("max"),
                "A capped collection needs both capped: true and a size");
        require(
                clustered != null || !arguments.has(EXPIRY),
                "Only a clustered or time-series collection takes " + EXPIRY + ": create a TTL index instead");
        if (arguments.has("viewOn")) {
            require(
                    !images
                            && !arguments.has("idIndex")
                            && !arguments.flag("capped")
                            && VALIDATION.stream().noneMatch(arguments::has),
                    "A view stores nothing, so it takes only viewOn, pipeline and collation");
            return Doc.doc()
                    .add("viewOn", viewSource(namespace, arguments))
                    .add("pipeline", pipeline(arguments, collation))
                    .add("collation", spelledOut)
                    .build();
        }
        require(!arguments.has("pipeline"), "A pipeline needs viewOn");
        checkIdIndex(arguments.document("idIndex"), collation);
        if (!arguments.flag("autoIndexId", true)) {
            throw Problem.NO_ID_INDEX.error("Every collection has an index on _id: leave out autoIndexId");
        }
        Doc options = Doc.doc().add("autoIndexId", arguments.has("autoIndexId") ? BsonBoolean.TRUE : null);
        if (arguments.flag("capped")) {
            options.add("capped", true).addCount("size", arguments.number("size", 0));
            if (arguments.number("max", 0) > 0) {
                options.addCount("max", arguments.number("max", 0));
            }
        }
        options.add("storageEngine", arguments.nonEmpty("storageEngine"))
                .add("indexOptionDefaults", arguments.nonEmpty("indexOptionDefaults"));
        checkValidator(namespace, arguments);
        return options.add("validator", arguments.nonEmpty("validator"))
                .add("validationLevel", arguments.value("validationLevel"))
                .add("validationAction", arguments.value("validationAction"))
                .add("collation", spelledOut)
                .add("clusteredIndex", clustered)
                .add(EXPIRY, arguments.has(EXPIRY) ? lifetime(env, arguments) : null)
                .add(IMAGES, images ? arguments.value(IMAGES) : null)
                .build();
    }

    private static BsonDocument forTimeSeries(Env env, Arguments arguments, @Nullable BsonDocument collation) {
        TimeSeries series = TimeSeriesOptions.parse(arguments.documentOrEmpty(TimeSeries.OPTION));
        for (String option : NOT_FOR_TIME_SERIES) {
            require(!arguments.has(option), "A time-series collection does not take the option " + option);
        }
        require(!arguments.flag("capped"), "A time-series collection cannot be capped: use " + EXPIRY);
        return Doc.doc()
                .add("storageEngine", arguments.nonEmpty("storageEngine"))
                .add("indexOptionDefaults", arguments.nonEmpty("indexOptionDefaults"))
                .add("collation", collation)
                .add(EXPIRY, arguments.has(EXPIRY) ? lifetime(env, arguments) : null)
                .add(TimeSeries.OPTION, series.toOption())
                .build();
    }

    static Ddl.Modify forModify(Env env, Namespace namespace, Arguments arguments) {
        checkValidator(namespace, arguments);
        Doc options = Doc.doc();
        VALIDATION.forEach(name -> options.add(name, arguments.value(name)));
        if (arguments.has("viewOn")) {
            options.add("viewOn", viewSource(namespace, arguments));
        }
        if (arguments.has("pipeline")) {
            options.add("pipeline", pipeline(arguments, Collation.SIMPLE));
        }
        if (arguments.has(TimeSeries.OPTION)) {
            options.add(TimeSeries.OPTION, TimeSeriesOptions.change(arguments.documentOrEmpty(TimeSeries.OPTION)));
        }
        if (arguments.has("cappedSize")) {
            options.addCount("size", arguments.number("cappedSize", 0));
        }
        if (arguments.has("cappedMax")) {
            options.add(
                    "max",
                    arguments.number("cappedMax", 0) > 0
                            ? Doc.count(arguments.number("cappedMax", 0))
                            : BsonNull.VALUE);
        }
        if (arguments.has(EXPIRY)) {
            options.add(
                    EXPIRY,
                    new BsonString("off").equals(arguments.value(EXPIRY)) ? BsonNull.VALUE : lifetime(env, arguments));
        }
        if (arguments.has(IMAGES)) {
            options.add(
                    IMAGES,
                    arguments.documentOrEmpty(IMAGES).getBoolean("enabled").getValue()
                            ? arguments.value(IMAGES)
                            : BsonNull.VALUE);
        }
        BsonDocument given = arguments.document("index");
        BsonDocument index = given == null ? null : indexChange(INDEX_CHANGE.check("collMod.index", given));
        require(
                !arguments.flag("dryRun") || (index != null && index.containsKey("unique")),
                "dryRun only tries making an index unique");
        require(
                !arguments.flag("dryRun")
                        || !(arguments.has(Quota.THROTTLE) || arguments.has(Quota.LOGICAL_SHARD_BYTES)),
                "dryRun changes nothing: set throttle and maxLogicalShardBytes in a collMod of their own");
        return new Ddl.Modify(namespace, options.build(), index, arguments.flag("dryRun"));
    }

    private static BsonDocument indexChange(Arguments index) {
        require(index.has("name") != index.has("keyPattern"), "Name the index by either name or keyPattern");
        if (!index.flag("unique", true)) {
            throw ErrorCode.BAD_VALUE.error("A unique index stays unique: drop it and create another");
        }
        Doc change = Doc.doc().add("name", index.value("name")).add("keyPattern", index.value("keyPattern"));
        Stream.of("hidden", "unique", "prepareUnique")
                .filter(index::has)
                .forEach(name -> change.add(name, index.flag(name)));
        if (index.has(EXPIRY)) {
            change.addCount(EXPIRY, Math.min(Integer.MAX_VALUE, index.number(EXPIRY, 0)));
        }
        require(change.build().size() > 1, "Give the index a new expireAfterSeconds, hidden, unique or prepareUnique");
        return change.build();
    }

    private static BsonValue lifetime(Env env, Arguments arguments) {
        long seconds = arguments.value(EXPIRY) instanceof BsonNumber ? arguments.number(EXPIRY, 0) : -1;
        require(
                seconds >= 0 && seconds <= env.millis() / 1000,
                EXPIRY + " is a number of seconds that reaches back no further than 1970");
        return new BsonInt64(seconds);
    }

    private static void checkValidator(Namespace namespace, Arguments arguments) {
        BsonDocument validator = arguments.nonEmpty("validator");
        if (validator != null) {
            require(
                    namespace.isDraft() || !namespace.collection().startsWith("system."),
                    "A system collection takes no validator");
            if (EncryptKeywords.areIn(validator)
                    && (new BsonString("warn").equals(arguments.value("validationAction"))
                            || new BsonString("moderate").equals(arguments.value("validationLevel")))) {
                throw ErrorCode.QUERY_FEATURE_NOT_ALLOWED.error(
                        "A validator that demands encryption cannot be moderate, or only warn");
            }
            Filter.parse(
                    validator,
                    QueryContext.simple()
                            .withVariables(new BsonDocument("NOW", QueryContext.UNBOUND))
                            .whenScripted(() -> {
                                throw Problem.SCRIPT_IN_VALIDATOR.error("A validator cannot run JavaScript");
                            }));
        }
    }

    private static String viewSource(Namespace view, Arguments arguments) {
        String source = arguments.string("viewOn");
        if (source.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("viewOn must name a collection");
        }
        if (Namespace.of(view.database(), source).collection().contains("$")) {
            throw ErrorCode.INVALID_NAMESPACE.error("The name '" + source + "' cannot contain '$'");
        }
        return source;
    }

    private static BsonArray pipeline(Arguments arguments, Collation collation) {
        List<BsonDocument> stages = arguments.documents("pipeline");
        for (BsonDocument stage : stages) {
            if (Stream.of("$documents", "$currentOp", "$listSessions", "$listLocalSessions")
                    .anyMatch(stage::containsKey)) {
                throw ErrorCode.INVALID_NAMESPACE.error(
                        "A view reads a collection, so it cannot use " + stage.getFirstKey());
            }
        }
        BsonDocument variables =
                new BsonDocument("NOW", QueryContext.UNBOUND).append("CLUSTER_TIME", QueryContext.UNBOUND);
        if (new StageParser(new ParseCache(QueryContext.forParsing(collation, variables)))
                .parse(stages).stream().anyMatch(Stage.Sink.class::isInstance)) {
            throw ErrorCode.OPTION_NOT_SUPPORTED_ON_VIEW.error("A view only reads, so it cannot use $out or $merge");
        }
        return new BsonArray(stages);
    }

    private static void checkIdIndex(@Nullable BsonDocument spec, Collation collation) {
        if (spec == null) {
            return;
        }
        if (!spec.containsKey("key") || !spec.containsKey("name")) {
            throw ErrorCode.FAILED_TO_PARSE.error("idIndex needs a key and a name");
        }
        IndexSpec wanted = IndexSpec.id(collation);
        if ((spec.get("key") instanceof BsonDocument key && !wanted.hasKeyPattern(key))
                || !IndexSpec.parse(spec, collation).equals(wanted)) {
            throw ErrorCode.BAD_VALUE.error("idIndex must describe the index {_id: 1} with the collection's collation");
        }
    }

    /** Every collection is stored by {@code _id}, so this option only changes what is listed, and allows an expiry. */
    private static @Nullable BsonDocument clusteredIndex(Arguments arguments) {
        if (!arguments.has("clusteredIndex")) {
            return null;
        }
        if (arguments.flag("capped") || arguments.has("size")) {
            throw Problem.CAPPED.error("A collection is capped or clustered, not both");
        }
        if (!(arguments.value("clusteredIndex") instanceof BsonDocument given)) {
            if (arguments.flag("clusteredIndex")) {
                throw Problem.NOT_A_DOCUMENT.error("Write clusteredIndex: {key: {_id: 1}, unique: true}");
            }
            return null;
        }
        Arguments index = CLUSTERED.check("create.clusteredIndex", given);
        if (arguments.has("viewOn") || arguments.has("max")) {
            throw (arguments.has("max") ? Problem.WITH_MAX : Problem.VIEW)
                    .error("A clustered collection takes neither viewOn nor max");
        }
        require(!arguments.has("idIndex"), "A clustered collection takes no idIndex");
        IndexSpec id = IndexSpec.id(Collation.SIMPLE);
        if (!id.hasKeyPattern(index.documentOrEmpty("key"))) {
            throw ErrorCode.INVALID_INDEX_SPECIFICATION_OPTION.error("The key of a clustered index is {_id: 1}");
        }
        if (!index.flag("unique") || index.number("v", 2) != 2) {
            throw (index.flag("unique") ? Problem.VERSION : Problem.NOT_UNIQUE)
                    .error("A clustered index has unique: true and v: 2");
        }
        return Doc.doc()
                .add("v", 2)
                .add("key", id.keyPattern())
                .add("name", index.has("name") ? index.string("name") : id.name())
                .add("unique", true)
                .build();
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw ErrorCode.INVALID_OPTIONS.error(message);
        }
    }

    private enum Problem implements Coded {
        NO_ID_INDEX(50001),
        SCRIPT_IN_VALIDATOR(4660800),
        NOT_UNIQUE(5979700),
        NOT_A_DOCUMENT(5979703),
        VERSION(5979704),
        VIEW(6026500),
        CAPPED(6049200),
        WITH_MAX(6049204);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
