package org.ostraca.query.projection;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.expression.Term;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathSet;

/** A parsed projection. */
public final class Projection {
    /** The field that find's {@code showRecordId} adds. */
    static final String RECORD_ID = "$recordId";

    /** What happens to the fields that a projection names, and so to the others. */
    enum Mode {
        INCLUDE,
        EXCLUDE,
        ADD
    }

    private final Level root;
    private final Mode mode;
    private final @Nullable MatchedElement positional;

    Projection(Level root, Mode mode, @Nullable MatchedElement positional) {
        this.root = root;
        this.mode = mode;
        this.positional = positional;
    }

    /** The projection of find and findAndModify. The filter gives {@code $} its position. */
    public static Projection forFind(BsonDocument spec, Filter filter, QueryContext context) {
        return new ProjectionParser(filter, context).parse(spec);
    }

    /** The projection of a find with {@code showRecordId}. */
    public static BsonDocument withRecordId(BsonDocument spec) {
        return Values.shallowCopy(spec).append(RECORD_ID, new BsonDocument("$meta", new BsonString("recordId")));
    }

    public static Projection forProject(BsonValue spec, QueryContext context) {
        if (!(spec instanceof BsonDocument fields)) {
            throw ProjectionError.PROJECT_NOT_DOCUMENT.error("$project takes a document");
        }
        if (fields.isEmpty()) {
            throw ProjectionError.EMPTY_PROJECT.error("$project needs at least one field");
        }
        return new ProjectionParser(null, context).parse(fields);
    }

    public static Projection forAddFields(BsonValue spec, QueryContext context) {
        if (!(spec instanceof BsonDocument fields)) {
            throw ProjectionError.ADD_FIELDS_NOT_DOCUMENT.error("$set and $addFields take a document");
        }
        Level root = new Level();
        fields.forEach((name, value) -> addField(root, FieldPath.parse(name), value, context));
        return new Projection(root, Mode.ADD, null);
    }

    private static void addField(Level root, FieldPath path, BsonValue value, QueryContext context) {
        if (value instanceof BsonDocument fields && !fields.isEmpty()) {
            if (fields.keySet().stream().noneMatch(FieldPath::isOperator)) {
                fields.forEach((name, nested) -> {
                    if (name.contains(".")) {
                        throw ProjectionError.DOTTED_NESTED_FIELD.error(
                                "The nested field '" + name + "' cannot have dots: write '" + path + "." + name + "'");
                    }
                    addField(root, FieldPath.parse(path + "." + name), nested, context);
                });
                return;
            }
            if (fields.size() > 1) {
                throw ProjectionError.OPERATOR_NOT_ALONE.error("An operator stands alone in the value of " + path);
            }
        }
        Rule rule = new Rule.Computed(Expression.parse(value, context));
        root.add(path, rule, ProjectionError.ADDED_TWICE, ProjectionError.ADDED_TWICE);
    }

    /** The stage {@code $unset}, which takes a path or an array of paths. */
    public static Projection forUnset(BsonValue spec, QueryContext context) {
        if (!spec.isString() && !spec.isArray()) {
            throw ProjectionError.UNSET_NOT_PATHS.error("$unset takes a path or an array of paths");
        }
        List<BsonValue> paths = spec instanceof BsonArray array ? array : List.of(spec);
        if (paths.isEmpty()) {
            throw ProjectionError.EMPTY_UNSET.error("$unset needs at least one path");
        }
        if (!paths.stream().allMatch(BsonValue::isString)) {
            throw ProjectionError.UNSET_NOT_STRING.error("The paths of $unset are strings");
        }
        Level root = new Level();
        for (BsonValue path : paths) {
            if (Values.text(path).indexOf(0) >= 0) {
                throw ProjectionError.UNSET_NULL_BYTE.error("A path cannot contain a null byte");
            }
            root.add(FieldPath.parse(Values.text(path)), Rule.NAMED);
        }
        return new Projection(root, Mode.EXCLUDE, null);
    }

    /** What it does to make the wanted paths of its output. */
    public Effects effects(PathSet wanted) {
        List<Effects> parts = new ArrayList<>();
        parts.add(Effects.reading(positional != null ? PathSet.ALL : mode == Mode.INCLUDE ? PathSet.NONE : wanted));
        root.forEachLeaf("", (path, rule) -> {
            if (rule instanceof Rule.Computed computed) {
                parts.add(computed.term().effects());
                // It is set in each element of an array on its way.
                parts.add(Effects.reading(path.size() > 1 ? PathSet.of(path.slice(0, 1)) : PathSet.NONE));
            } else if (mode == Mode.INCLUDE) {
                parts.add(Effects.reading(PathSet.of(path)));
            }
        });
        return Effects.ofAll(parts);
    }

    /** The path of the input at which a filter or a sort finds just what it finds at this path of the output, if any. */
    public @Nullable FieldPath origin(FieldPath path) {
        Rule rule = root.get(path.part(0));
        if (rule == null) {
            return mode == Mode.INCLUDE ? null : path;
        }
        if (rule instanceof Rule.Named) {
            return mode == Mode.INCLUDE ? path : null;
        }
        if (rule instanceof Rule.Computed computed && computed.term() instanceof Term.Root) {
            return path.size() > 1 && !FieldPath.isOperator(path.part(1)) ? path.slice(1, path.size()) : null;
        }
        FieldPath copied = rule instanceof Rule.Computed ? copiedFrom(path) : null;
        return copied != null && copied.size() == path.size() ? copied : null;
    }

    /** Whether the top-level field keeps its value, and its place among the others that do. */
    public boolean leavesAlone(String field) {
        return mode == Mode.INCLUDE ? root.get(field) instanceof Rule.Named : !root.has(field);
    }

    /** The path of the input whose value this path has, unless either crosses an array. */
    public @Nullable FieldPath copiedFrom(FieldPath path) {
        Rule rule = root;
        int depth = 0;
        while (depth < path.size() && rule instanceof Level level) {
            rule = level.get(path.part(depth++));
        }
        if (rule instanceof Rule.Computed computed && computed.term() instanceof Term.Field source) {
            return depth == path.size()
                    ? source.path()
                    : FieldPath.of(source.path() + "." + path.slice(depth, path.size()));
        }
        return (mode == Mode.INCLUDE ? rule instanceof Rule.Named : rule == null) ? path : null;
    }

    /** Whether a filter finds the same at this path before and after, though its top-level field is kept only in part. */
    public boolean keepsInPart(FieldPath path) {
        Rule rule = root.get(path.part(0));
        if (!(rule instanceof Level top)
                || top.computes()
                || path.parts().stream().anyMatch(FieldPath::isDigits)) {
            return false;
        }
        for (int depth = 1; depth < path.size() && rule instanceof Level level; depth++) {
            rule = level.get(path.part(depth));
        }
        return mode == Mode.INCLUDE ? rule instanceof Rule.Named : rule == null;
    }

    public BsonDocument apply(BsonDocument document) {
        if (mode != Mode.INCLUDE && root.isEmpty()) {
            return document;
        }
        BsonDocument result = root.apply(document, document, mode);
        result = positional == null ? result : positional.narrow(result, document);
        return mode == Mode.INCLUDE ? Metadata.carry(document, result) : result;
    }
}
