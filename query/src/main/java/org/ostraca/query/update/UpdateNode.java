package org.ostraca.query.update;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;

/** An update's operators as a tree of their paths. No two of them touch the same value. */
sealed interface UpdateNode {
    /** When an edit runs, and what it does about a path that leads into a value without fields. */
    enum Kind {
        ALWAYS,
        ON_INSERT,
        WHERE_POSSIBLE
    }

    /** One operator at one path. */
    record Edit(Modifier modifier, Kind kind) implements UpdateNode {}

    /** Where {@code $rename} takes its value from. */
    record RenameSource() implements UpdateNode {}

    /** Where {@code $rename} puts it. */
    record RenameTarget(Rename rename) implements UpdateNode {}

    /** What happens inside a document or an array. Either all its names are selectors such as {@code $[]}, or none. */
    record Branch(Map<String, UpdateNode> children) implements UpdateNode {
        private static final Comparator<String> BY_VALUE =
                Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

        Branch() {
            this(new HashMap<>());
        }

        boolean selects() {
            return !children.isEmpty()
                    && ArrayFilters.isSelector(children.keySet().iterator().next());
        }

        /** Only parsing calls this. */
        void add(List<String> path, UpdateNode leaf) {
            UpdateNode node = this;
            for (int depth = 0; depth < path.size(); depth++) {
                String name = path.get(depth);
                boolean last = depth == path.size() - 1;
                if (!(node instanceof Branch branch)
                        || (!branch.children.isEmpty() && branch.selects() != ArrayFilters.isSelector(name))
                        || (last && branch.children.containsKey(name))) {
                    throw conflict(path);
                }
                node = branch.children.computeIfAbsent(name, absent -> last ? leaf : new Branch());
            }
        }

        /** The order in which they apply, and so that of new fields: by their text, but two numbers by their value. */
        List<String> names() {
            if (children.size() == 1) {
                return List.copyOf(children.keySet());
            }
            // That rule is no total order, for 9 < 10 < "1a" < 9, so each sort of name is sorted apart.
            Queue<String> numbers = new PriorityQueue<>(BY_VALUE);
            Queue<String> words = new PriorityQueue<>(Collation.SIMPLE::compare);
            children.keySet().forEach(name -> (FieldPath.isNumber(name) ? numbers : words).add(name));
            List<String> names = new ArrayList<>();
            while (names.size() < children.size()) {
                boolean number = words.isEmpty()
                        || (!numbers.isEmpty() && Collation.SIMPLE.compare(numbers.element(), words.element()) < 0);
                names.add((number ? numbers : words).remove());
            }
            return names;
        }
    }

    /** Both nodes as one, for when positional operators turn out to mean the same element, which is at the path. */
    static UpdateNode merge(UpdateNode one, UpdateNode other, List<String> path) {
        if (!(one instanceof Branch left) || !(other instanceof Branch right) || left.selects() != right.selects()) {
            throw conflict(path);
        }
        Map<String, UpdateNode> children = new HashMap<>(left.children());
        right.children().forEach((name, child) -> children.merge(name, child, (a, b) -> merge(a, b, path)));
        return new Branch(children);
    }

    private static OstracaException conflict(List<String> path) {
        return ErrorCode.CONFLICTING_UPDATE_OPERATORS.error(
                "One update cannot change a value twice, or both it and a part of it, as at '" + String.join(".", path)
                        + "'");
    }
}
