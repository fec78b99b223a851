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
import org.ostraca.base.memory.MemoryBudget;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.GraphLookupSpec;
import org.ostraca.query.stage.Stage;

/** {@code $graphLookup}: a breadth-first search that asks the other collection once for each level. */
record GraphSearch(GraphLookupSpec spec, StageCompiler compiler) {

    private static final Coded TOO_LARGE = () -> 40099;

    BsonDocument join(BsonDocument document) {
        QueryContext context = compiler.context();
        MemoryBudget memory = new MemoryBudget("$graphLookup", TOO_LARGE);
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
                    frontier.addAll(spec.connectFrom().valuesIn(match));
                } else {
                    memory.add(-MemoryBudget.sizeOf(match));
                }
            }
        }
        return spec.as().with(document, reached);
    }
}
