package org.ostraca.query.stage;

import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.Operands;

/** Reads the stages that look at one document at a time. */
public final class DocumentStages {

    private static final BsonString KEEP = new BsonString("keep");
    private static final BsonString PRUNE = new BsonString("prune");
    private static final BsonString DESCEND = new BsonString("descend");

    private DocumentStages() {}

    static Stage match(BsonValue spec, ParseCache parsed) {
        BsonDocument filter = Operands.document(spec, Problem.MATCH_NOT_OBJECT, "The argument of $match");
        parsed.filter(filter);
        return new Stage.Match(filter);
    }

    static Stage project(String operator, BsonValue spec, ParseCache parsed) {
        Stage.Project stage = new Stage.Project(operator, spec);
        parsed.projection(stage);
        return stage;
    }

    static Stage replaceRoot(BsonValue spec, ParseCache parsed) {
        return replaceWith(
                Arguments.of("$replaceRoot", spec, Problem.REPLACE_NOT_OBJECT, List.of("newRoot"))
                        .require("newRoot"),
                parsed);
    }

    static Stage replaceWith(BsonValue spec, ParseCache parsed) {
        parsed.expression(spec);
        return new Stage.ReplaceRoot(spec);
    }

    static UnaryOperator<BsonDocument> replacement(Expression root) {
        return document -> Metadata.carry(
                document, Operands.document(root.evaluate(document), Problem.ROOT_NOT_OBJECT, "The new root"));
    }

    static Stage documents(BsonValue spec, ParseCache parsed) {
        parsed.expression(spec);
        return new Stage.Documents(spec);
    }

    /** The output of {@code $documents}. */
    public static List<BsonDocument> documentsOf(Expression array) {
        return Operands.array(
                        array.evaluate(RawDocument.EMPTY), Problem.DOCUMENTS_NOT_ARRAY, "The argument of $documents")
                .stream()
                .map(element -> Operands.document(element, Problem.ROOT_NOT_OBJECT, "An element of $documents"))
                .toList();
    }

    static Stage unwind(BsonValue spec) {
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
        return new Stage.Unwind(
                FieldPath.parse(text.substring(1)).toString(),
                preserve,
                indexPath == null ? null : indexPath.toString());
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

    static Stage redact(BsonValue spec, ParseCache parsed) {
        ruleOf(spec, parsed.context());
        return new Stage.Redact(spec);
    }

    private static Expression ruleOf(BsonValue spec, QueryContext context) {
        BsonDocument verdicts =
                new BsonDocument("KEEP", KEEP).append("PRUNE", PRUNE).append("DESCEND", DESCEND);
        return Expression.parseNested(spec, context.withVariables(verdicts));
    }

    /** What {@code $redact} leaves of a document, if anything. */
    public static Function<BsonDocument, @Nullable BsonDocument> redaction(Stage.Redact stage, QueryContext context) {
        Expression rule = ruleOf(stage.expression(), context);
        return document -> redact(Metadata.without(document), document, rule) instanceof BsonDocument kept
                ? Metadata.carry(document, kept)
                : null;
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
