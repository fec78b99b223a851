package org.ostraca.query.projection;

import java.io.IOException;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.Scripts;

class ProjectionTest {
    @TestFactory
    Stream<DynamicTest> projects() throws IOException {
        QueryContext context = QueryContext.simple();
        return Scripts.run("projections.txt", inputs -> {
            BsonDocument request = inputs.get(0).asDocument();
            BsonValue spec = request.get(request.getFirstKey());
            Filter filter = Filter.parse(request.getDocument("filter", RawDocument.EMPTY), context);
            Projection projection =
                    switch (request.getFirstKey()) {
                        case "project" -> Projection.forProject(spec, context);
                        case "set" -> Projection.forAddFields(spec, context);
                        case "unset" -> Projection.forUnset(spec, context);
                        default -> Projection.forFind(spec.asDocument(), filter, context);
                    };
            return projection.apply(inputs.get(1).asDocument());
        });
    }
}
