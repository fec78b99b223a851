package org.ostraca.query.update;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.update.UpdateNode.Branch;
import org.ostraca.query.update.UpdateNode.Kind;

/** Applies a tree of operators to one document, and notes what they write. A missing value is null. */
final class Editor {
    private static final int MAX_PADDING = 1_500_000;
    private static final int NONE = Integer.MAX_VALUE;

    private final BsonDocument original;
    private final Filter filter;
    private final ArrayFilters arrayFilters;
    private final boolean inserting;
    private final Delta delta = new Delta();
    private final List<String> path = new ArrayList<>();

    /** How many parts of the path lead to a value that is noted as a whole, whatever is written inside it. */
    private int wholeDepth = NONE;

    private Delta.Mark wholeMark = Delta.Mark.WRITTEN;
    private int writes;
    private int matchedPosition = -1;

    Editor(BsonDocument original, Filter filter, ArrayFilters arrayFilters, boolean inserting) {
        this.original = original;
        this.filter = filter;
        this.arrayFilters = arrayFilters;
        this.inserting = inserting;
    }

    /** Edits these of the original's fields, among which are all that the operators name. */
    BsonDocument edit(Branch root, BsonDocument fields) {
        return editFields(root, fields);
    }

    Delta delta() {
        return delta;
    }

    /** The obstacle is a value on the way that cannot have the path's next name. */
    private @Nullable BsonValue edit(UpdateNode node, @Nullable BsonValue value, @Nullable BsonValue obstacle) {
        if (node instanceof UpdateNode.Edit edit) {
            return apply(edit, value, obstacle);
        }
        if (node instanceof UpdateNode.RenameTarget target) {
            return rename(target.rename(), value, obstacle);
        }
        if (!(node instanceof Branch branch)) {
            // The source of a rename, which its target checks and notes.
            return null;
        }
        if (branch.selects()) {
            return editSelected(branch, value);
        }
        Branch plain = withMatchedPosition(branch);
        if (value instanceof BsonArray array) {
            return editElements(plain, array);
        }
        if (value instanceof BsonDocument document) {
            return editFields(plain, document);
        }
        if (value == null && obstacle == null) {
            BsonDocument created = editFields(plain, new BsonDocument());
            return created.isEmpty() ? null : created;
        }
        plain.names().forEach(name -> enter(name, child(plain, name), null, value == null ? obstacle : value));
        return value;
    }

    private @Nullable BsonValue enter(
            String name, UpdateNode node, @Nullable BsonValue value, @Nullable BsonValue obstacle) {
        path.add(name);
        if (value == null) {
            noteAsWhole(path.size(), Delta.Mark.ADDED);
        }
        BsonValue result = edit(node, value, obstacle);
        if (wholeDepth == path.size()) {
            wholeDepth = NONE;
        }
        path.remove(path.size() - 1);
        return result;
    }

    private BsonDocument editFields(Branch branch, BsonDocument document) {
        BsonDocument result = Values.shallowCopy(document);
        for (String name : branch.names()) {
            BsonValue edited = enter(name, child(branch, name), result.get(name), null);
            if (edited == null) {
                result.remove(name);
            } else {
                if (path.isEmpty() && !inserting) {
                    StoredDocuments.checkTopLevelName(name);
                }
                result.put(name, edited);
            }
        }
        return result;
    }

    private BsonArray editElements(Branch branch, BsonArray array) {
        BsonArray result = new BsonArray(array);
        for (String name : branch.names()) {
            int position = FieldPath.lenientIndex(name);
            if (position < 0) {
                enter(name, child(branch, name), null, array);
            } else if (position < result.size()) {
                editElement(result, position, child(branch, name));
            } else {
                extend(result, position, enter(Integer.toString(position), child(branch, name), null, null));
            }
        }
        refuseTwoSpellings(branch);
        return result;
    }

    private void refuseTwoSpellings(Branch branch) {
        Set<Integer> positions = new HashSet<>();
        for (String name : branch.children().keySet()) {
            int position = FieldPath.lenientIndex(name);
            if (position >= 0 && !positions.add(position)) {
                throw ErrorCode.CONFLICTING_UPDATE_OPERATORS.error(
                        "The update spells position " + position + " of '" + here() + "' in two ways");
            }
        }
    }

    private void editElement(BsonArray array, int position, UpdateNode node) {
        array.set(position, Values.orNull(enter(Integer.toString(position), node, array.get(position), null)));
    }

    private void extend(BsonArray array, int position, @Nullable BsonValue element) {
        if (element == null) {
            return;
        }
        if (position - array.size() > MAX_PADDING) {
            throw ErrorCode.CANNOT_BACKFILL_ARRAY.error(
                    "The update would pad '" + here() + "' with more than " + MAX_PADDING + " nulls");
        }
        array.addAll(Collections.nCopies(position - array.size(), BsonNull.VALUE));
        array.add(element);
    }

    /** Of several selected elements, MongoDB notes the one that changed as a whole, or else the whole array. */
    private BsonArray editSelected(Branch branch, @Nullable BsonValue value) {
        if (!(value instanceof BsonArray array)) {
            throw ErrorCode.BAD_VALUE.error(branch.names().get(0) + " needs an array at '" + here()
                    + "', but the value is " + TypeNames.of(value));
        }
        Map<Integer, List<UpdateNode>> selected = select(branch, array);
        BsonArray result = new BsonArray(array);
        int changed = 0;
        for (Map.Entry<Integer, List<UpdateNode>> element : selected.entrySet()) {
            if (selected.size() > 1) {
                noteAsWhole(path.size() + 1, Delta.Mark.WRITTEN);
            }
            int before = writes;
            UpdateNode node = element.getValue().stream()
                    .reduce((one, other) -> UpdateNode.merge(one, other, path))
                    .orElseThrow();
            editElement(result, element.getKey(), node);
            changed += writes > before ? 1 : 0;
        }
        if (changed > 1) {
            note(Delta.Mark.WRITTEN);
        }
        return result;
    }

    private Map<Integer, List<UpdateNode>> select(Branch branch, BsonArray array) {
        Map<Integer, List<UpdateNode>> selected = new LinkedHashMap<>();
        for (int position = 0; position < array.size(); position++) {
            for (Map.Entry<String, UpdateNode> selector : branch.children().entrySet()) {
                if (arrayFilters.selects(selector.getKey(), array.get(position))) {
                    selected.computeIfAbsent(position, first -> new ArrayList<>(1))
                            .add(selector.getValue());
                }
            }
        }
        return selected;
    }

    private Branch withMatchedPosition(Branch branch) {
        if (!branch.children().containsKey(OperatorUpdate.MATCHED)) {
            return branch;
        }
        if (matchedPosition < 0 && !inserting) {
            matchedPosition = filter.matchedPosition(original);
        }
        if (matchedPosition < 0) {
            throw ErrorCode.BAD_VALUE.error(
                    "'" + here() + ".$' needs a filter that matches an element of an array, outside $or and $not");
        }
        Map<String, UpdateNode> children = new HashMap<>(branch.children());
        children.merge(
                Integer.toString(matchedPosition),
                requireNonNull(children.remove(OperatorUpdate.MATCHED)),
                (one, other) -> UpdateNode.merge(one, other, path));
        return new Branch(children);
    }

    private @Nullable BsonValue apply(UpdateNode.Edit edit, @Nullable BsonValue value, @Nullable BsonValue obstacle) {
        if ((edit.kind() == Kind.ON_INSERT && !inserting) || (edit.kind() == Kind.WHERE_POSSIBLE && obstacle != null)) {
            return value;
        }
        refuse(obstacle);
        Modifier modifier = edit.modifier();
        BsonValue result = modifier.apply(value);
        if ((value != null && modifier.rewrites(value)) || !Values.identical(value, result)) {
            boolean appended = value instanceof BsonArray before
                    && result instanceof BsonArray after
                    && modifier.appends(before, after);
            note(appended ? Delta.Mark.APPENDED : Delta.Mark.WRITTEN);
        }
        return result;
    }

    private @Nullable BsonValue rename(Rename rename, @Nullable BsonValue value, @Nullable BsonValue obstacle) {
        BsonValue moved = rename.valueIn(original);
        if (moved == null) {
            return value;
        }
        refuse(obstacle);
        note(Delta.Mark.WRITTEN);
        delta.mark(rename.from(), Delta.Mark.WRITTEN);
        return moved;
    }

    private void refuse(@Nullable BsonValue obstacle) {
        if (obstacle != null) {
            throw ErrorCode.PATH_NOT_VIABLE.error("Cannot update '" + here() + "': on the way is a value of type "
                    + TypeNames.of(obstacle) + ", which has no such field");
        }
    }

    private void noteAsWhole(int depth, Delta.Mark mark) {
        if (wholeDepth == NONE) {
            wholeDepth = depth;
            wholeMark = mark;
        }
    }

    private void note(Delta.Mark mark) {
        writes++;
        delta.mark(wholeDepth == NONE ? path : path.subList(0, wholeDepth), wholeDepth == NONE ? mark : wholeMark);
    }

    private static UpdateNode child(Branch branch, String name) {
        return requireNonNull(branch.children().get(name));
    }

    private String here() {
        return String.join(".", path);
    }
}
