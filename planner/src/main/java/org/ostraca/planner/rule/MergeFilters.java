package org.ostraca.planner.rule;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.analysis.Conjunct;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Two filters in a row become one, which tests in the same order. */
public final class MergeFilters implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.Match one && second instanceof Stage.Match other)) {
            return null;
        }
        if (one.filter().isEmpty() || other.filter().isEmpty()) {
            return List.of(one.filter().isEmpty() ? other : one);
        }
        return List.of(new Stage.Match(Conjunct.join(Stream.of(one.filter(), other.filter())
                .flatMap(MergeFilters::parts)
                .toList())));
    }

    private static Stream<BsonDocument> parts(BsonDocument filter) {
        return filter.size() == 1 && filter.get("$and") instanceof BsonArray parts
                ? parts.stream().map(BsonValue::asDocument)
                : Stream.of(filter);
    }
}
