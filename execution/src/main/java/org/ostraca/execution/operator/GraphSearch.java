package org.ostraca.execution.operator;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.GraphLookupSpec;
import org.ostraca.query.stage.Stage;

/** {@code $graphLookup}: a breadth-first search that asks the other collection once for each level. */
record GraphSearch(GraphLookupSpec spec, StageCompiler compiler, Reservation reserved) {

    private static final Coded TOO_LARGE = () -> 40099;

    /** A value with its key in one of the sets. */
    private static final int KEY_BYTES = 160;

    BsonDocument join(BsonDocument document) {
        QueryContext context = compiler.context();
        ValueBudget memory = new ValueBudget(reserved, TOO_LARGE);
        Set<ValueKey> asked = new HashSet<>();
        Set<ValueKey> visited = new HashSet<>();
        BsonArray reached = new BsonArray();
        FieldPath depthField = spec.depthField();
        BsonValue first = spec.start().evaluate(document);
        List<BsonValue> frontier =
                first instanceof BsonArray array ? array : first == null ? List.of() : List.of(first);
        for (long depth = 0; depth <= spec.maxDepth(); depth++) {
            List<BsonValue> fresh = frontier.stream()
                    .filter(value -> asked.add(ValueKey.of(value, context.collation())))
                    .toList();
            if (fresh.isEmpty()) {
                break;
            }
            frontier = new ArrayList<>();
            List<Stage> stages = List.of(
                    new Stage.Match(Foreign.equalToAny(spec.connectTo(), fresh)), new Stage.Match(spec.restriction()));
            for (BsonDocument match :
                    compiler.read(spec.from(), stages, context).toList(memory, context)) {
                if (visited.add(ValueKey.of(match.get("_id", match), Collation.SIMPLE))) {
                    reached.add(depthField == null ? match : depthField.with(match, new BsonInt64(depth)));
                    List<BsonValue> next = spec.connectFrom().valuesIn(match);
                    memory.add(0, KEY_BYTES * (next.size() + 2L));
                    frontier.addAll(next);
                } else {
                    memory.remove(match);
                }
            }
        }
        return spec.as().with(document, reached);
    }
}
