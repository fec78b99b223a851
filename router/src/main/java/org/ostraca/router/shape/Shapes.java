package org.ostraca.router.shape;

import java.util.Locale;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** A command without its values: fields and operators stay, and each value becomes its type, such as {@code "?string"}. */
public final class Shapes {
    /** The parts of a command that hold no values of documents. */
    private static final Set<String> PLAIN = Set.of(
            "sort", "hint", "comment", "key", "collation", "lsid", "readConcern", "writeConcern", "$readPreference");

    /** What a stage has, or has under these options, names a collection or a field. */
    private static final Set<String> NAMING_STAGES =
            Set.of("$out", "$merge", "$unionWith", "$sort", "$unset", "$count");

    private static final Set<String> NAMING_OPTIONS =
            Set.of("from", "into", "db", "coll", "as", "localField", "foreignField");
    private static final Set<String> JOINING_STAGES = Set.of("$lookup", "$graphLookup", "$out", "$merge", "$unionWith");
    private static final Set<String> FILTERS = Set.of("$match", "query", "restrictSearchWithMatch");

    /** Only in an expression is a string that starts with a dollar sign a field's path. */
    private enum Context {
        FILTER,
        EXPRESSION,
        LITERAL
    }

    private Shapes() {}

    /** Its options that are single values stay as they are. */
    public static BsonDocument ofCommand(BsonDocument command) {
        BsonDocument shape = new BsonDocument();
        command.forEach((name, value) -> {
            if (PLAIN.contains(name) || !(value.isDocument() || value.isArray())) {
                shape.put(name, value);
            } else if (name.equals("explain") && value.isDocument()) {
                shape.put(name, ofCommand(value.asDocument()));
            } else {
                shape.put(name, name.equals("pipeline") ? ofPipeline(value) : of(value, Context.FILTER));
            }
        });
        return shape;
    }

    static BsonValue ofExpression(BsonValue expression) {
        return of(expression, Context.EXPRESSION);
    }

    static BsonValue ofPipeline(BsonValue pipeline) {
        if (!(pipeline instanceof BsonArray stages)) {
            return of(pipeline, Context.LITERAL);
        }
        return new BsonArray(stages.stream()
                .map(stage -> stage instanceof BsonDocument one && one.size() == 1
                        ? new BsonDocument(one.getFirstKey(), ofStage(one.getFirstKey(), one))
                        : of(stage, Context.LITERAL))
                .toList());
    }

    private static BsonValue ofStage(String name, BsonDocument stage) {
        BsonValue spec = stage.values().iterator().next();
        if (JOINING_STAGES.contains(name) && spec instanceof BsonDocument options) {
            BsonDocument shape = new BsonDocument();
            options.forEach((option, value) -> shape.put(
                    option,
                    option.equals("pipeline")
                            ? ofPipeline(value)
                            : NAMING_OPTIONS.contains(option) ? value : of(value, within(option, Context.EXPRESSION))));
            return shape;
        }
        return NAMING_STAGES.contains(name) ? spec : of(spec, within(name, Context.EXPRESSION));
    }

    private static Context within(String field, Context outer) {
        if (outer == Context.LITERAL
                || Set.of("$literal", "$const", "$documents").contains(field)) {
            return Context.LITERAL;
        }
        return field.equals("$expr") ? Context.EXPRESSION : FILTERS.contains(field) ? Context.FILTER : outer;
    }

    private static BsonValue of(BsonValue value, Context context) {
        if (context != Context.LITERAL && value instanceof BsonDocument fields) {
            BsonDocument shape = new BsonDocument();
            fields.forEach((name, field) -> shape.put(name, of(field, within(name, context))));
            return shape;
        }
        if (context != Context.LITERAL && value instanceof BsonArray elements) {
            return new BsonArray(elements.stream()
                    .map(element -> of(element, context))
                    .distinct()
                    .toList());
        }
        if (context == Context.EXPRESSION
                && value instanceof BsonString text
                && text.getValue().startsWith("$")) {
            return value;
        }
        return new BsonString("?"
                + (value.isNumber() || value.isDecimal128()
                        ? "number"
                        : value.getBsonType().name().toLowerCase(Locale.ROOT)));
    }
}
