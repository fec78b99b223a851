package org.ostraca.query.projection;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.OperatorNames;
import org.ostraca.query.value.Scripts;

class ProjectionTest {
    @Test
    void everyOperatorHasAnExample() throws IOException {
        assertThat(OperatorNames.inExamples("projections"))
                .containsAll(OperatorNames.inSources("projection/ProjectionParser.java"));
    }

    @TestFactory
    Stream<DynamicTest> projects() throws IOException {
        QueryContext context = QueryContext.simple();
        return Scripts.run("projections", inputs -> {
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
