package org.ostraca.query.update;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;

/** An update by operators such as {@code $set}. */
final class OperatorUpdate implements Update.Change {
    static final String MATCHED = "$";

    /** Each element that a {@code $[]} selects is noted in a map, and unpacked. */
    private static final int COPIES_OF_SELECTED = 5;

    private final UpdateNode.Branch root = new UpdateNode.Branch();
    private final List<String> selectors = new ArrayList<>();
    private final ArrayFilters arrayFilters;

    private OperatorUpdate(ArrayFilters arrayFilters) {
        this.arrayFilters = arrayFilters;
    }

    static OperatorUpdate parse(BsonDocument operators, ArrayFilters arrayFilters, QueryContext context) {
        OperatorUpdate update = new OperatorUpdate(arrayFilters);
        operators.forEach((operator, fields) -> update.add(operator, fields, context));
        arrayFilters.checkUse(update.selectors);
        return update;
    }

    private void add(String operator, BsonValue fields, QueryContext context) {
        boolean renaming = operator.equals("$rename");
        if (!renaming && !Modifiers.exists(operator)) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    "Unknown update operator '" + operator + "': an update has operators alone or fields alone");
        }
        if (!(fields instanceof BsonDocument operands)) {
            throw ErrorCode.FAILED_TO_PARSE.error(operator + " takes a document, not " + TypeNames.of(fields));
        }
        operands.forEach((name, operand) -> {
            if (renaming) {
                root.add(path(name), new UpdateNode.RenameSource());
                Rename rename = Rename.parse(name, operand);
                root.add(rename.to(), new UpdateNode.RenameTarget(rename));
            } else {
                List<String> path = path(name);
                checkPositions(path);
                root.add(path, Modifiers.edit(operator, operand, context));
            }
        });
    }

    static List<String> path(String dotted) {
        List<String> parts = FieldPath.of(dotted).parts();
        if (parts.contains("")) {
            throw ErrorCode.EMPTY_FIELD_NAME.error("The update path '" + dotted + "' has an empty field name");
        }
        if (parts.size() > BsonLimits.MAX_DEPTH) {
            throw ErrorCode.OVERFLOW.error("A field path has at most " + BsonLimits.MAX_DEPTH + " parts");
        }
        return parts;
    }

    static boolean isPositional(String part) {
        return part.equals(MATCHED) || ArrayFilters.isSelector(part);
    }

    private void checkPositions(List<String> path) {
        if (isPositional(path.get(0)) || Collections.frequency(path, MATCHED) > 1) {
            throw ErrorCode.BAD_VALUE.error("'" + String.join(".", path)
                    + "' must start with a field and have at most one '$': for nested arrays use $[identifier]");
        }
        path.stream().filter(ArrayFilters::isSelector).forEach(selectors::add);
    }

    @Override
    public int copies() {
        return selectors.isEmpty() ? 1 : COPIES_OF_SELECTED;
    }

    @Override
    public Update.Outcome apply(BsonDocument current, Filter filter, boolean inserting) {
        Editor editor = new Editor(current, filter, arrayFilters, inserting);
        RawDocument stored = RawDocument.of(current);
        Predicate<String> named = root.children()::containsKey;
        RawDocument result = BsonOutput.splice(stored, named, editor.edit(root, stored.unpack(named)));
        StoredDocuments.checkSameId(current, result, Values::identical);
        BsonDocument delta = editor.delta().tree();
        return new Update.Outcome(result, !delta.isEmpty(), false, delta);
    }
}
