package org.ostraca.query.stage;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.MergeSpec.WhenMatched;
import org.ostraca.query.stage.MergeSpec.WhenNotMatched;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Reads {@code $out} and {@code $merge}. */
public final class OutputStages {
    private static final BsonString ROOT = new BsonString("$$ROOT");
    private static final Set<String> INTERNAL_DATABASES = Set.of("admin", "config", "local");
    private static final Map<String, WhenMatched> MATCHED = Map.of(
            "replace",
            WhenMatched.REPLACE,
            "keepExisting",
            WhenMatched.KEEP_EXISTING,
            "merge",
            WhenMatched.MERGE,
            "fail",
            WhenMatched.FAIL);
    private static final Map<String, WhenNotMatched> NOT_MATCHED =
            Map.of("insert", WhenNotMatched.INSERT, "discard", WhenNotMatched.DISCARD, "fail", WhenNotMatched.FAIL);

    private OutputStages() {}

    static Stage.Out out(BsonValue spec) {
        Foreign target;
        BsonDocument timeSeries = null;
        if (spec instanceof BsonString name) {
            target = new Foreign(null, name.getValue());
        } else {
            Arguments arguments = Arguments.of("$out", spec, Problem.OUT_TYPE, List.of("db", "coll", "timeseries"));
            if (!Values.isNullish(arguments.get("timeseries"))) {
                timeSeries = Operands.document(
                        arguments.get("timeseries"), ErrorCode.TYPE_MISMATCH, arguments.describe("timeseries"));
            }
            String database = optionalString(arguments, "db");
            String collection = optionalString(arguments, "coll");
            if (database == null || collection == null) {
                throw ErrorCode.IDL_FAILED_TO_PARSE.error("$out needs both 'db' and 'coll'");
            }
            target = new Foreign(database, collection);
        }
        checkTarget(target, Problem.OUT_SYSTEM, Problem.OUT_INTERNAL);
        return new Stage.Out(target, timeSeries);
    }

    public static MergeSpec merge(BsonValue spec, QueryContext context) {
        if (spec instanceof BsonString name) {
            Foreign.checkName(name.getValue());
        }
        Arguments arguments = Arguments.of(
                "$merge",
                spec.isString() ? new BsonDocument("into", spec) : spec,
                ErrorCode.TYPE_MISMATCH,
                List.of("into", "on", "let", "whenMatched", "whenNotMatched"));
        Foreign target = into(arguments.require("into"));
        List<FieldPath> on = on(arguments.get("on"));
        BsonValue matched = arguments.fields().get("whenMatched", new BsonString("merge"));
        WhenMatched whenMatched = matched.isArray()
                ? WhenMatched.PIPELINE
                : mode(MATCHED, Operands.string(matched, Problem.MATCHED_TYPE, arguments.describe("whenMatched")));
        WhenNotMatched whenNotMatched =
                mode(NOT_MATCHED, Objects.requireNonNullElse(optionalString(arguments, "whenNotMatched"), "insert"));
        checkTarget(target, Problem.MERGE_SYSTEM, Problem.MERGE_INTERNAL);
        if (whenNotMatched != WhenNotMatched.INSERT
                && (whenMatched == WhenMatched.FAIL || whenMatched == WhenMatched.KEEP_EXISTING)) {
            throw Problem.MODES_CONFLICT.error("With this 'whenMatched', 'whenNotMatched' of $merge must be 'insert'");
        }
        BsonDocument let = new BsonDocument();
        if (!Values.isNullish(arguments.get("let"))) {
            let.putAll(Operands.document(arguments.get("let"), ErrorCode.TYPE_MISMATCH, arguments.describe("let")));
            if (!matched.isArray()) {
                throw Problem.LET_WITHOUT_PIPELINE.error("'let' of $merge needs a pipeline in 'whenMatched'");
            }
        }
        List<BsonDocument> pipeline =
                matched.isArray() ? StageParser.listOf(matched, arguments.describe("whenMatched")) : List.of();
        let.putIfAbsent("new", ROOT);
        checkUpdate(let, pipeline, context);
        return new MergeSpec(target.database(), target.collection(), on, whenMatched, whenNotMatched, let, pipeline);
    }

    private static void checkUpdate(BsonDocument let, List<BsonDocument> pipeline, QueryContext context) {
        if (!ROOT.equals(let.get("new"))) {
            throw Problem.NEW_REDEFINED.error("The variable 'new' of $merge can only be $$ROOT");
        }
        StageParser.forUpdate(
                pipeline, context.withVariables(Let.parse(let, context).unbound()));
    }

    private static Foreign into(BsonValue spec) {
        if (spec instanceof BsonString name) {
            if (name.getValue().isEmpty()) {
                throw Problem.INTO_EMPTY.error("'into' of $merge cannot be empty");
            }
            return new Foreign(null, name.getValue());
        }
        Arguments arguments = Arguments.of("'into' of $merge", spec, Problem.INTO_TYPE, List.of("db", "coll"));
        String database = optionalString(arguments, "db");
        String collection = optionalString(arguments, "coll");
        if (collection == null || collection.isEmpty()) {
            throw Problem.INTO_NO_COLLECTION.error("'into' of $merge needs a 'coll'");
        }
        return new Foreign(database == null || database.isEmpty() ? null : database, collection);
    }

    private static List<FieldPath> on(@Nullable BsonValue spec) {
        if (spec == null) {
            return List.of();
        }
        BsonArray names = spec.isString()
                ? new BsonArray(List.of(spec))
                : Operands.array(spec, Problem.ON_TYPE, "'on' of $merge");
        List<FieldPath> paths = names.stream()
                .map(name -> FieldPath.parse(Operands.string(name, Problem.ON_NOT_STRING, "An 'on' field of $merge")))
                .toList();
        if (paths.isEmpty()) {
            throw Problem.ON_EMPTY.error("'on' of $merge needs at least one field");
        }
        if (Set.copyOf(paths).size() < paths.size()) {
            throw Problem.ON_REPEATED.error("'on' of $merge names a field twice");
        }
        return paths;
    }

    private static <T> T mode(Map<String, T> modes, String name) {
        T mode = modes.get(name);
        if (mode == null) {
            throw ErrorCode.BAD_VALUE.error(
                    "$merge has no mode '" + name + "': use one of " + new TreeSet<>(modes.keySet()));
        }
        return mode;
    }

    private static @Nullable String optionalString(Arguments arguments, String name) {
        return Operands.nullableString(arguments.get(name), ErrorCode.TYPE_MISMATCH, arguments.describe(name));
    }

    private static void checkTarget(Foreign target, Coded system, Coded internal) {
        String database = target.database();
        Foreign.checkName(target.collection());
        if (database != null && !database.matches("[^/\\\\. \"$\\x00]{1,63}")) {
            throw ErrorCode.INVALID_NAMESPACE.error("'" + database + "' is not a database name");
        }
        if (target.collection().startsWith("system.")) {
            throw system.error("A pipeline cannot write to the system collection " + target.collection());
        }
        if (database != null && INTERNAL_DATABASES.contains(database)) {
            throw internal.error("A pipeline cannot write to the database " + database);
        }
    }

    private enum Problem implements Coded {
        OUT_TYPE(16990),
        OUT_SYSTEM(17385),
        MERGE_SYSTEM(31319),
        MERGE_INTERNAL(31320),
        OUT_INTERNAL(31321),
        ON_REPEATED(31465),
        ON_NOT_STRING(51134),
        INTO_TYPE(51178),
        MODES_CONFLICT(51181),
        ON_TYPE(51186),
        ON_EMPTY(51187),
        MATCHED_TYPE(51191),
        LET_WITHOUT_PIPELINE(51199),
        NEW_REDEFINED(51273),
        INTO_EMPTY(5786800),
        INTO_NO_COLLECTION(5786801);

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
