package org.ostraca.query.stage;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonDocument;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;

/** The variables that a stage computes from each document, for a pipeline of its own. */
public record Let(Map<String, Expression> definitions) {
    public static Let parse(BsonDocument spec, QueryContext context) {
        Map<String, Expression> definitions = new LinkedHashMap<>();
        spec.forEach((name, definition) -> {
            Expression.checkVariableName(name);
            definitions.put(name, Expression.parse(definition, context));
        });
        return new Let(definitions);
    }

    /** The variables without values, which is enough to check the pipeline. */
    public BsonDocument unbound() {
        BsonDocument variables = new BsonDocument();
        definitions.keySet().forEach(name -> variables.put(name, QueryContext.UNBOUND));
        return variables;
    }

    public BsonDocument valuesFor(BsonDocument document) {
        BsonDocument variables = new BsonDocument();
        definitions.forEach((name, definition) ->
                variables.put(name, Objects.requireNonNullElse(definition.evaluate(document), QueryContext.MISSING)));
        return variables;
    }
}
