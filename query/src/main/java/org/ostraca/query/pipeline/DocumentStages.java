package org.ostraca.query.pipeline;

import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.Streams;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.Operands;

/** Stages that look at one document at a time. */
final class DocumentStages {
    private static final BsonString KEEP = new BsonString("keep");
    private static final BsonString PRUNE = new BsonString("prune");
    private static final BsonString DESCEND = new BsonString("descend");

    private DocumentStages() {}

    record Match(Filter filter) implements Stage {
        @Override
        public DocumentStream run(DocumentStream input) {
            return Streams.keep(input, filter::matches);
        }
    }

    static Stage match(BsonValue spec, Setting setting) {
        return new Match(Filter.forMatch(
                Operands.document(spec, Problem.MATCH_NOT_OBJECT, "The argument of $match"), setting.context()));
    }

    static Stage replaceRoot(BsonValue spec, Setting setting) {
        return replaceWith(
                Arguments.of("$replaceRoot", spec, Problem.REPLACE_NOT_OBJECT, List.of("newRoot"))
                        .require("newRoot"),
                setting);
    }

    static Stage replaceWith(BsonValue spec, Setting setting) {
        Expression root = setting.expression(spec);
        return Stage.mapping(document -> Metadata.carry(
                document, Operands.document(root.evaluate(document), Problem.ROOT_NOT_OBJECT, "The new root")));
    }

    static Stage documents(BsonValue spec, Setting setting) {
        Expression array = setting.expression(spec);
        return Stage.blocking(
                input -> Operands.array(
                                array.evaluate(RawDocument.EMPTY),
                                Problem.DOCUMENTS_NOT_ARRAY,
                                "The argument of $documents")
                        .stream()
                        .map(element -> Operands.document(element, Problem.ROOT_NOT_OBJECT, "An element of $documents"))
                        .toList());
    }

    static Stage unwind(BsonValue spec, Setting setting) {
        Arguments arguments = Arguments.of(
                "$unwind",
                spec.isString() ? new BsonDocument("path", spec) : spec,
                Problem.UNWIND_TYPE,
                Problem.UNWIND_UNKNOWN,
                "path",
                "preserveNullAndEmptyArrays",
                "includeArrayIndex");
        String text = Operands.string(
                arguments.fields().get("path", new BsonString("")),
                Problem.PATH_NOT_STRING,
                arguments.describe("path"));
        boolean preserve = Operands.bool(
                arguments.fields().get("preserveNullAndEmptyArrays", BsonBoolean.FALSE),
                Problem.PRESERVE_NOT_BOOLEAN,
                arguments.describe("preserveNullAndEmptyArrays"));
        FieldPath indexPath = indexPath(arguments.get("includeArrayIndex"));
        if (text.isEmpty()) {
            throw Problem.NO_PATH.error("$unwind needs a path");
        }
        if (text.indexOf(0) >= 0) {
            throw Problem.PATH_NULL_BYTE.error("The path of $unwind cannot contain a null byte");
        }
        if (!text.startsWith("$")) {
            throw Problem.PATH_NO_DOLLAR.error("The path of $unwind starts with '$', as in '$" + text + "'");
        }
        FieldPath path = FieldPath.parse(text.substring(1));
        BiFunction<BsonDocument, BsonValue, BsonDocument> indexed =
                (document, index) -> indexPath == null ? document : indexPath.with(document, index);
        return Stage.expanding(document -> {
            BsonValue value = path.get(document);
            if (value instanceof BsonArray array && !array.isEmpty()) {
                BsonDocument unpacked = Values.shallowCopy(document);
                setting.context().checkInterrupt();
                return Streams.of(IntStream.range(0, array.size())
                        .mapToObj(i -> indexed.apply(path.with(unpacked, array.get(i)), new BsonInt64(i))));
            }
            boolean empty = value instanceof BsonArray;
            if (!preserve && (empty || Values.isNullish(value))) {
                return () -> null;
            }
            return DocumentStream.of(
                    List.of(indexed.apply(empty ? path.with(document, null) : document, BsonNull.VALUE)));
        });
    }

    private static @Nullable FieldPath indexPath(@Nullable BsonValue spec) {
        if (spec == null) {
            return null;
        }
        if (!(spec instanceof BsonString name) || name.getValue().isEmpty()) {
            throw Operands.mismatch(Problem.INDEX_NOT_STRING, "'includeArrayIndex' of $unwind", "a field name", spec);
        }
        if (name.getValue().startsWith("$")) {
            throw Problem.INDEX_DOLLAR.error("'includeArrayIndex' of $unwind cannot start with '$'");
        }
        return FieldPath.parse(name.getValue());
    }

    static Stage redact(BsonValue spec, Setting setting) {
        BsonDocument verdicts =
                new BsonDocument("KEEP", KEEP).append("PRUNE", PRUNE).append("DESCEND", DESCEND);
        Expression rule = Expression.parseNested(spec, setting.context().withVariables(verdicts));
        return Stage.mapping(document -> redact(Metadata.without(document), document, rule) instanceof BsonDocument kept
                ? Metadata.carry(document, kept)
                : null);
    }

    private static @Nullable BsonValue redact(BsonValue value, BsonDocument root, Expression rule) {
        if (value instanceof BsonArray array) {
            return new BsonArray(array.stream()
                    .map(element -> redact(element, root, rule))
                    .filter(Objects::nonNull)
                    .toList());
        }
        if (!(value instanceof BsonDocument document)) {
            return value;
        }
        BsonValue verdict = rule.evaluate(root, document);
        if (KEEP.equals(verdict)) {
            return document;
        }
        if (PRUNE.equals(verdict)) {
            return null;
        }
        if (!DESCEND.equals(verdict)) {
            throw Operands.mismatch(
                    Problem.BAD_VERDICT, "The result of $redact", "$$KEEP, $$PRUNE or $$DESCEND", verdict);
        }
        BsonDocument kept = new BsonDocument();
        document.forEach((name, field) -> {
            BsonValue redacted = redact(field, root, rule);
            if (redacted != null) {
                kept.put(name, redacted);
            }
        });
        return kept;
    }

    private enum Problem implements Coded {
        MATCH_NOT_OBJECT(15959),
        UNWIND_TYPE(15981),
        PATH_NULL_BYTE(16419),
        BAD_VERDICT(17053),
        PATH_NOT_STRING(28808),
        PRESERVE_NOT_BOOLEAN(28809),
        INDEX_NOT_STRING(28810),
        UNWIND_UNKNOWN(28811),
        NO_PATH(28812),
        PATH_NO_DOLLAR(28818),
        INDEX_DOLLAR(28822),
        ROOT_NOT_OBJECT(40228),
        REPLACE_NOT_OBJECT(40229),
        DOCUMENTS_NOT_ARRAY(5858203);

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
