package org.ostraca.index;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;

/** Checks the types of an index's options, and gives them the form and order in which they are listed. */
final class IndexOptions {
    private static final int CURRENT_VERSION = 2;
    private static final String SPHERE_VERSION = "2dsphereIndexVersion";
    private static final int CURRENT_SPHERE_VERSION = 3;
    private static final String COARSEST = "coarsestIndexedLevel";
    private static final String FINEST = "finestIndexedLevel";
    private static final int FINEST_LEVEL = 30;
    private static final Coded BELOW_COARSEST = () -> 16747;
    private static final Coded BEYOND_FINEST = () -> 16748;
    private static final Coded LEVELS_CROSSED = () -> 16749;

    /** Returns the form to keep, or null to keep nothing. */
    private interface Reader {
        @Nullable
        BsonValue read(String name, BsonValue value);
    }

    private static final Map<String, Reader> READERS = new LinkedHashMap<>();

    static {
        READERS.put("v", IndexOptions::version);
        READERS.put("key", IndexOptions::document);
        READERS.put("name", IndexOptions::name);
        READERS.put("ns", (name, value) -> null);
        READERS.put("dropDups", (name, value) -> null);
        READERS.put("background", IndexOptions::flag);
        READERS.put("unique", IndexOptions::flag);
        READERS.put(
                "hidden",
                (name, value) ->
                        typed(name, value, BsonType.BOOLEAN).asBoolean().getValue() ? value : null);
        READERS.put("partialFilterExpression", IndexOptions::document);
        READERS.put("sparse", IndexOptions::flag);
        READERS.put("expireAfterSeconds", IndexOptions::lifetime);
        READERS.put("storageEngine", IndexOptions::document);
        READERS.put("weights", (name, value) -> value.isString() || value.isArray() ? value : document(name, value));
        READERS.put("default_language", (name, value) -> typed(name, value, BsonType.STRING));
        READERS.put("language_override", (name, value) -> typed(name, value, BsonType.STRING));
        READERS.put("textIndexVersion", IndexOptions::number);
        READERS.put(SPHERE_VERSION, IndexOptions::sphereVersion);
        READERS.put(COARSEST, IndexOptions::level);
        READERS.put(FINEST, IndexOptions::level);
        READERS.put("bits", (name, value) -> Numbers.narrowest(Numbers.truncate(number(name, value))));
        READERS.put("min", (name, value) -> new BsonDouble(Numbers.toDouble(number(name, value))));
        READERS.put("max", (name, value) -> new BsonDouble(Numbers.toDouble(number(name, value))));
        READERS.put("bucketSize", IndexOptions::unsupported);
        READERS.put("collation", IndexOptions::document);
        READERS.put("wildcardProjection", IndexOptions::document);
        READERS.put(VectorOptions.AZURE, IndexOptions::document);
        READERS.put(VectorOptions.ATLAS, IndexOptions::document);
        READERS.put("clustered", IndexOptions::unsupported);
        READERS.put("prepareUnique", (name, value) -> Values.isTruthy(flag(name, value)) ? BsonBoolean.TRUE : null);
        READERS.put("enableLargeIndexKeys", IndexOptions::flag);
    }

    private IndexOptions() {}

    static boolean isKnown(String option) {
        return READERS.containsKey(option);
    }

    /** The options with {@code v} and {@code name} filled in, and the collation spelled out unless it is simple. */
    static BsonDocument normalize(BsonDocument spec, Collation collectionDefault) {
        BsonDocument given = new BsonDocument("v", new BsonInt32(CURRENT_VERSION));
        spec.forEach((name, value) -> {
            Reader reader = READERS.get(name);
            if (reader == null) {
                throw ErrorCode.INVALID_INDEX_SPECIFICATION_OPTION.error("An index has no option '" + name + "'");
            }
            BsonValue kept = reader.read(name, value);
            if (kept != null) {
                given.put(name, kept);
            }
        });
        VectorOptions.complete(given);
        if (!given.containsKey("key")) {
            throw ErrorCode.FAILED_TO_PARSE.error("An index needs a key, such as {key: {field: 1}}");
        }
        given.putIfAbsent("name", new BsonString(defaultName(given.getDocument("key"))));
        if (given.getDocument("key").containsValue(new BsonString("2dsphere"))) {
            given.putIfAbsent(SPHERE_VERSION, new BsonInt32(CURRENT_SPHERE_VERSION));
            checkLevels(given);
        } else {
            given.remove(COARSEST);
            given.remove(FINEST);
        }
        TextOptions.complete(given);
        Collation collation = collation(given.remove("collation"), collectionDefault);
        if (!collation.isSimple()) {
            given.put("collation", collation.toDocument());
        }
        BsonDocument ordered = new BsonDocument();
        READERS.keySet().stream().filter(given::containsKey).forEach(name -> ordered.put(name, given.get(name)));
        return ordered;
    }

    private static Collation collation(@Nullable BsonValue option, Collation collectionDefault) {
        if (option != null && option.asDocument().isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("An index's collation cannot be empty: use {locale: 'simple'}");
        }
        return option == null ? collectionDefault : Collation.parse(option.asDocument());
    }

    private static String defaultName(BsonDocument pattern) {
        return pattern.entrySet().stream()
                .map(field -> field.getKey() + "_" + typeInName(field.getValue()))
                .collect(Collectors.joining("_"));
    }

    private static String typeInName(BsonValue type) {
        if (Numbers.isLong(type)) {
            return Long.toString(Numbers.truncate(type));
        }
        return type instanceof BsonString text ? text.getValue() : Values.show(type);
    }

    private static BsonValue version(String name, BsonValue value) {
        if (!Numbers.isInt(number(name, value))) {
            throw ErrorCode.BAD_VALUE.error("An index's version is an integer");
        }
        long version = Numbers.truncate(value);
        if (version < 1 || version > CURRENT_VERSION) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("An index's version is 1 or 2, not " + version);
        }
        return new BsonInt32((int) version);
    }

    private static BsonValue level(String name, BsonValue value) {
        return Numbers.narrowest(Numbers.truncate(number(name, value)));
    }

    /** The levels tune the cells of MongoDB's index, and no result depends on them. They are only listed. */
    private static void checkLevels(BsonDocument options) {
        long coarsest = Numbers.truncate(options.get(COARSEST, new BsonInt32(0)));
        long finest = Numbers.truncate(options.get(FINEST, new BsonInt32(FINEST_LEVEL)));
        Coded problem = coarsest < 0
                ? BELOW_COARSEST
                : finest > FINEST_LEVEL ? BEYOND_FINEST : coarsest > finest ? LEVELS_CROSSED : null;
        if (problem != null) {
            throw problem.error("From " + COARSEST + " to " + FINEST + ", levels rise within 0 to " + FINEST_LEVEL);
        }
    }

    private static BsonValue sphereVersion(String name, BsonValue value) {
        long version = Numbers.truncate(number(name, value));
        if (version < 1 || version > CURRENT_SPHERE_VERSION) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error(name + " is 1, 2 or 3, not " + version);
        }
        return new BsonInt32((int) version);
    }

    private static BsonValue number(String name, BsonValue value) {
        if (!Numbers.isNumber(value)) {
            throw wrongType(name, value, "number");
        }
        return value;
    }

    private static BsonValue name(String option, BsonValue value) {
        String name = typed(option, value, BsonType.STRING).asString().getValue();
        if (name.equals("*")) {
            throw ErrorCode.BAD_VALUE.error("An index cannot be named '*', which dropIndexes takes for all of them");
        }
        if (name.isEmpty() || name.indexOf(0) >= 0) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("An index's name cannot be empty or contain a null byte");
        }
        return value;
    }

    private static BsonValue lifetime(String name, BsonValue value) {
        if (!Numbers.isNumber(value)
                || Numbers.isNaN(value)
                || Numbers.truncate(value) < 0
                || Numbers.truncate(value) > Integer.MAX_VALUE) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error(name + " is a number from 0 to " + Integer.MAX_VALUE);
        }
        return Numbers.narrowest(Numbers.truncate(value));
    }

    private static BsonValue flag(String name, BsonValue value) {
        if (!value.isBoolean() && !Numbers.isNumber(value)) {
            throw wrongType(name, value, "bool");
        }
        return BsonBoolean.valueOf(Values.isTruthy(value));
    }

    private static BsonValue document(String name, BsonValue value) {
        return typed(name, value, BsonType.DOCUMENT);
    }

    private static BsonValue unsupported(String name, BsonValue value) {
        throw ErrorCode.CANNOT_CREATE_INDEX.error("This index cannot have " + name + ": " + Values.show(value));
    }

    private static BsonValue typed(String name, BsonValue value, BsonType type) {
        if (value.getBsonType() != type) {
            throw wrongType(name, value, TypeNames.of(type));
        }
        return value;
    }

    private static OstracaException wrongType(String name, BsonValue value, String wanted) {
        return ErrorCode.TYPE_MISMATCH.error(
                "The index option '" + name + "' needs the type " + wanted + ", not " + TypeNames.of(value));
    }
}
