package org.ostraca.execution.operator;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.execution.spill.Spool;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Stage;

/** {@code $facet}: runs each branch over all of the input. */
final class Facets {

    private static final Coded TOO_LARGE = () -> 4031700;

    private final Map<String, Pipeline> branches = new LinkedHashMap<>();
    private final QueryContext context;

    Facets(Stage.Facet stage, StageCompiler compiler) {
        context = compiler.context();
        stage.branches()
                .forEach(branch -> branches.put(branch.name(), compiler.nested(branch.pipeline(), compiler.parsed())));
    }

    List<BsonDocument> run(DocumentStream input, Reservation memory) {
        ValueBudget output = new ValueBudget(memory, TOO_LARGE);
        BsonDocument result = new BsonDocument();
        try (Spool documents = new Spool("The input of $facet", context)) {
            documents.load(input);
            branches.forEach((name, branch) ->
                    result.put(name, new BsonArray(branch.run(documents.read()).toList(output, context))));
        }
        return List.of(result);
    }
}
