package org.ostraca.query.filter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.ostraca.query.QueryContext;
import org.ostraca.query.geo.Near;
import org.ostraca.query.value.OperatorNames;
import org.ostraca.query.value.Scripts;

class FilterTest {
    @TestFactory
    Stream<DynamicTest> matches() throws IOException {
        return Scripts.run("filters", inputs -> {
            Filter filter = Filter.parse(inputs.get(0).asDocument(), QueryContext.simple());
            return new BsonArray(inputs.stream()
                    .skip(1)
                    .map(document -> new BsonInt32(filter.matches(document.asDocument()) ? 1 : 0))
                    .toList());
        });
    }

    @Test
    void everyOperatorHasAnExample() throws IOException {
        Set<String> operators = OperatorNames.inSources("filter/ClauseParser.java", "filter/OperatorParser.java");
        operators.addAll(Near.OPERATORS);
        operators.removeAll(Set.of("$ref", "$id")); // the fields of a DBRef
        operators.remove("$text"); // needs an index, so its examples are among the searches of the execution module
        assertThat(OperatorNames.inExamples("filters")).containsAll(operators);
    }

    @TestFactory
    Stream<DynamicTest> equalities() throws IOException {
        return Scripts.run("equalities.txt", inputs -> {
            List<BsonValue> values = Filter.parse(inputs.get(0).asDocument(), QueryContext.simple())
                    .equalities("k");
            return values == null ? BsonNull.VALUE : new BsonArray(values);
        });
    }
}
