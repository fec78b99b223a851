package org.ostraca.planner.plan;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.Stage;

/** Recognises the queries that need nothing but the number of all documents, as a driver's {@code countDocuments} of none does. */
public final class WholeCount {
    private static final Query ALL = Query.matching(RawDocument.EMPTY);
    private static final List<BsonValue> COUNTERS =
            List.of(new BsonDocument("$sum", new BsonInt32(1)), new BsonDocument("$count", new BsonDocument()));

    private WholeCount() {}

    public static boolean suffices(Query query) {
        List<Stage> stages = query.stages();
        if (stages.isEmpty()) {
            return query.output() == Query.Output.COUNT && query.equals(ALL.yielding(Query.Output.COUNT));
        }
        return stages.get(0) instanceof Stage.Group group
                && group.phase() != Stage.Phase.MERGE
                && group.spec().asDocument().entrySet().stream()
                        .allMatch(field -> field.getKey().equals("_id")
                                ? field.getValue().isNull() || field.getValue().isNumber()
                                : COUNTERS.contains(field.getValue()))
                && stages.stream().skip(1).allMatch(Stage.Reshaping.class::isInstance)
                && query.equals(ALL.then(stages));
    }

    /** The stages of such a query, for one document that stands for so many. */
    public static List<Stage> stagesFor(Query query, long documents) {
        Stage.Group group = (Stage.Group) query.stages().get(0);
        BsonValue weight = documents <= Integer.MAX_VALUE ? new BsonInt32((int) documents) : new BsonInt64(documents);
        BsonDocument spec = new BsonDocument();
        group.spec()
                .asDocument()
                .forEach(
                        (name, value) -> spec.put(name, name.equals("_id") ? value : new BsonDocument("$sum", weight)));
        List<Stage> stages = new ArrayList<>(query.stages());
        stages.set(0, new Stage.Group(spec, group.phase()));
        return stages;
    }
}
