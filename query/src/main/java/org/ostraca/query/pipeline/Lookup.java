package org.ostraca.query.pipeline;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryBudget;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.Streams;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** {@code $lookup}. A plain equality join asks the other collection once for a whole batch of documents. */
final class Lookup implements Stage {
    private static final int FIRST_BATCH_DOCUMENTS = 16;
    private static final int MAX_BATCH_DOCUMENTS = 1024;
    private static final int MAX_BATCH_BYTES = 4 * 1024 * 1024;

    private record Join(FieldPath local, FieldPath foreign) {
        /** A document without the local field joins with null. */
        List<BsonValue> keys(BsonDocument document) {
            List<BsonValue> keys = local.valuesIn(document);
            return keys.isEmpty() ? List.of(BsonNull.VALUE) : keys;
        }
    }

    private final @Nullable Foreign from;
    private final FieldPath as;
    private final @Nullable Join join;
    private final Let variables;
    private final List<BsonDocument> stages;
    private final Setting setting;

    private Lookup(Arguments arguments, Setting setting) {
        this.setting = setting;
        from = arguments.has("from") ? Foreign.parse(arguments.require("from"), arguments.describe("from")) : null;
        stages = arguments.has("pipeline")
                ? Stages.listOf(arguments.get("pipeline"), arguments.describe("pipeline"))
                : List.of();
        Foreign.checkSource(from, stages, "$lookup");
        as = path(arguments, "as");
        boolean joins = !arguments.has("pipeline")
                || Stream.of("localField", "foreignField")
                        .anyMatch(name -> arguments.has(name) && !new BsonString("").equals(arguments.get(name)));
        join = joins ? new Join(path(arguments, "localField"), path(arguments, "foreignField")) : null;
        if (arguments.has("let") && !arguments.has("pipeline")) {
            throw ErrorCode.FAILED_TO_PARSE.error("'let' of $lookup needs a pipeline");
        }
        BsonValue let = arguments.fields().get("let", RawDocument.EMPTY);
        variables = Let.parse(
                Operands.document(let, ErrorCode.FAILED_TO_PARSE, arguments.describe("let")), setting.context());
        SubPipelines.refuseWrites(stages, Problem.WRITES, "$lookup");
        Pipeline.parse(stages, setting.nested(setting.context().withVariables(variables.unbound())));
    }

    static Stage parse(BsonValue spec, Setting setting) {
        return new Lookup(
                Arguments.of(
                        "$lookup",
                        spec,
                        ErrorCode.FAILED_TO_PARSE,
                        ErrorCode.FAILED_TO_PARSE,
                        "from",
                        "as",
                        "localField",
                        "foreignField",
                        "let",
                        "pipeline"),
                setting);
    }

    private static FieldPath path(Arguments arguments, String name) {
        return FieldPath.parse(
                Operands.string(arguments.get(name), ErrorCode.FAILED_TO_PARSE, arguments.describe(name)));
    }

    @Override
    public boolean needsRouter() {
        return true;
    }

    @Override
    public DocumentStream run(DocumentStream input) {
        if (join != null && from != null && stages.isEmpty()) {
            AtomicInteger batchSize = new AtomicInteger(FIRST_BATCH_DOCUMENTS);
            return Streams.closing(
                    input,
                    Streams.concat(() -> joinBatch(
                            input, join, batchSize.getAndUpdate(size -> Math.min(2 * size, MAX_BATCH_DOCUMENTS)))));
        }
        if (join == null && variables.definitions().isEmpty() && !isRandom(new BsonArray(stages))) {
            AtomicReference<@Nullable BsonArray> shared = new AtomicReference<>();
            return Stage.mapping(document ->
                            as.with(document, shared.updateAndGet(known -> known == null ? probe(document) : known)))
                    .run(input);
        }
        return Stage.mapping(document -> as.with(document, probe(document))).run(input);
    }

    private static boolean isRandom(BsonValue spec) {
        if (spec instanceof BsonDocument document) {
            return Stream.of("$rand", "$sample", "$sampleRate").anyMatch(document::containsKey)
                    || document.values().stream().anyMatch(Lookup::isRandom);
        }
        return spec instanceof BsonArray array && array.stream().anyMatch(Lookup::isRandom);
    }

    private BsonArray probe(BsonDocument document) {

        List<BsonDocument> all = new ArrayList<>(stages);
        if (join != null) {
            // These may have to stay first.
            int position = !all.isEmpty()
                            && Stream.of("$documents", "$geoNear", "$match").anyMatch(all.get(0)::containsKey)
                    ? 1
                    : 0;
            all.add(position, new BsonDocument("$match", Foreign.equalToAny(join.foreign(), join.keys(document))));
        }
        QueryContext context = setting.context().withVariables(variables.valuesFor(document));
        return new BsonArray(Foreign.read(from, all, context, setting)
                .toList(new MemoryBudget("The result of $lookup for one document", Problem.TOO_LARGE), context));
    }

    private @Nullable DocumentStream joinBatch(DocumentStream input, Join on, int size) {
        List<BsonDocument> batch = new ArrayList<>();
        Map<ValueKey, BsonValue> keys = new LinkedHashMap<>();
        long bytes = 0;
        while (batch.size() < size && bytes < MAX_BATCH_BYTES) {
            BsonDocument document = input.next();
            if (document == null) {
                break;
            }
            batch.add(document);
            bytes += MemoryBudget.sizeOf(document);
            on.keys(document).forEach(key -> keys.putIfAbsent(keyOf(key), key));
        }
        if (batch.isEmpty()) {
            return null;
        }
        List<BsonDocument> found = fetch(Foreign.equalToAny(on.foreign(), keys.values()));
        if (found == null) {
            return Streams.of(batch.stream().map(document -> as.with(document, probe(document))));
        }
        Map<ValueKey, List<Integer>> positions = new HashMap<>();
        for (int i = 0; i < found.size(); i++) {
            for (BsonValue value : on.foreign().valuesIn(found.get(i))) {
                positions
                        .computeIfAbsent(keyOf(value), key -> new ArrayList<>())
                        .add(i);
            }
        }
        return Streams.of(
                batch.stream().map(document -> as.with(document, matches(on, on.keys(document), found, positions))));
    }

    /** The matches of a whole batch, or null if they do not fit in memory together. */
    private @Nullable List<BsonDocument> fetch(BsonDocument filter) {
        try (DocumentStream matches =
                Foreign.read(from, List.of(new BsonDocument("$match", filter)), setting.context(), setting)) {
            List<BsonDocument> found = new ArrayList<>();
            long bytes = 0;
            for (BsonDocument match = matches.next(); match != null; match = matches.next()) {
                bytes += MemoryBudget.sizeOf(match);
                if (bytes > MemoryBudget.LIMIT_BYTES) {
                    return null;
                }
                found.add(match);
            }
            return found;
        }
    }

    private BsonArray matches(
            Join on, List<BsonValue> keys, List<BsonDocument> found, Map<ValueKey, List<Integer>> positions) {
        // Nulls, whole arrays and array positions match in ways that only the filter knows.
        if (keys.stream().anyMatch(key -> key.isArray() || Values.isNullish(key))
                || on.foreign().parts().stream().anyMatch(FieldPath::isDigits)) {
            Filter filter = Filter.parse(Foreign.equalToAny(on.foreign(), keys), setting.context());
            return new BsonArray(found.stream().filter(filter::matches).toList());
        }
        return new BsonArray(keys.stream()
                .flatMap(key -> positions.getOrDefault(keyOf(key), List.of()).stream())
                .sorted()
                .distinct()
                .map(found::get)
                .toList());
    }

    private ValueKey keyOf(BsonValue value) {
        return ValueKey.of(value, setting.context().collation());
    }

    private enum Problem implements Coded {
        TOO_LARGE(4568),
        WRITES(51047);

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
