package org.ostraca.query.projection;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.projection.Projection.Mode;
import org.ostraca.query.value.ComputedValues;

/** The rules for the fields of one document, or of each document in an array. Only parsing changes it. */
final class Level implements Rule {
    private final Map<String, Rule> rules = new LinkedHashMap<>();
    private boolean computes;

    boolean isEmpty() {
        return rules.isEmpty();
    }

    boolean has(String name) {
        return rules.containsKey(name);
    }

    @Nullable
    Rule get(String name) {
        return rules.get(name);
    }

    boolean computes() {
        return computes;
    }

    /** Gives each rule that is not a level, with its path. */
    void forEachLeaf(String prefix, BiConsumer<FieldPath, Rule> action) {
        rules.forEach((name, rule) -> {
            if (rule instanceof Level level) {
                level.forEachLeaf(prefix + name + ".", action);
            } else {
                action.accept(FieldPath.of(prefix + name), rule);
            }
        });
    }

    void remove(String name) {
        rules.remove(name);
    }

    void add(FieldPath path, Rule rule) {
        add(path, rule, ProjectionError.BELOW_EARLIER_PATH, ProjectionError.COVERS_EARLIER_PATH);
    }

    void add(FieldPath path, Rule rule, Coded belowEarlier, Coded coversEarlier) {
        Level level = this;
        for (String name : path.parts().subList(0, path.size() - 1)) {
            level.computes |= rule instanceof Computed;
            if (!(level.rules.computeIfAbsent(name, absent -> new Level()) instanceof Level child)) {
                throw belowEarlier.error("The path '" + path + "' lies inside another that is already projected");
            }
            level = child;
        }
        level.computes |= rule instanceof Computed;
        Rule placed = rule instanceof Computed computed && path.size() > 1
                ? new Computed(
                        root -> ComputedValues.checked(computed.value().apply(root), path.size()), computed.term())
                : rule;
        if (level.rules.putIfAbsent(path.part(path.size() - 1), placed) != null) {
            throw coversEarlier.error("The path '" + path + "' is already projected, in whole or in part");
        }
    }

    /** Input fields keep their order, and new ones follow in the order of the specification. */
    BsonDocument apply(BsonDocument input, BsonDocument root, Mode mode) {
        BsonDocument output = mode == Mode.INCLUDE ? namedFields(input) : Values.shallowCopy(input);
        for (Map.Entry<String, Rule> entry : rules.entrySet()) {
            BsonValue before = output.get(entry.getKey());
            BsonValue after = apply(entry.getValue(), before, root, mode);
            if (after != null) {
                output.put(entry.getKey(), after);
            } else if (before != null) {
                output.remove(entry.getKey());
            }
        }
        return output;
    }

    private BsonDocument namedFields(BsonDocument input) {
        BsonDocument kept = new BsonDocument();
        for (Map.Entry<String, BsonValue> field :
                (input instanceof RawDocument raw ? raw.unpack(rules::containsKey) : input).entrySet()) {
            Rule rule = rules.get(field.getKey());
            if (rule != null && !(rule instanceof Computed)) {
                kept.put(field.getKey(), field.getValue());
            }
        }
        return kept;
    }

    private static @Nullable BsonValue apply(Rule rule, @Nullable BsonValue value, BsonDocument root, Mode mode) {
        if (rule instanceof Computed computed) {
            return computed.value().apply(root);
        }
        if (rule instanceof Level level) {
            return level.descend(value, root, mode);
        }
        if (rule instanceof Slice slice) {
            return value == null ? null : slice.apply(value);
        }
        return mode == Mode.INCLUDE ? value : null;
    }

    private @Nullable BsonValue descend(@Nullable BsonValue value, BsonDocument root, Mode mode) {
        if (value instanceof BsonDocument document) {
            return apply(document, root, mode);
        }
        if (value instanceof BsonArray array) {
            BsonArray results = new BsonArray(array.size());
            for (BsonValue element : array) {
                BsonValue result = descend(element, root, mode);
                if (result != null) {
                    results.add(result);
                }
            }
            return results;
        }
        if (computes) {
            return apply(RawDocument.EMPTY, root, mode);
        }
        return mode == Mode.INCLUDE ? null : value;
    }
}
