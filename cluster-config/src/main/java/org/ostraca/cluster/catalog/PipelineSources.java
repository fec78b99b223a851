package org.ostraca.cluster.catalog;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The collections of its own database that a pipeline reads besides its input. A malformed stage names none. */
public final class PipelineSources {
    private PipelineSources() {}

    /** Whether it reads its own collection several times, as {@code $rankFusion} does. */
    public static boolean rereadsInput(List<BsonDocument> stages) {
        return !stages.isEmpty() && stages.get(0).containsKey("$rankFusion");
    }

    public static Set<String> of(List<? extends BsonValue> stages) {
        Set<String> names = new HashSet<>();
        for (BsonValue stage : stages) {
            if (stage instanceof BsonDocument named) {
                named.forEach((name, spec) -> add(name, spec, names));
            }
        }
        return names;
    }

    private static void add(String stage, BsonValue spec, Set<String> names) {
        if (stage.equals("$facet") && spec instanceof BsonDocument facets) {
            facets.values().forEach(facet -> addWithin(facet, names));
        } else if (Set.of("$lookup", "$graphLookup", "$unionWith").contains(stage)) {
            BsonDocument fields = spec instanceof BsonDocument given ? given : new BsonDocument("coll", spec);
            if (fields.get("from", fields.get("coll")) instanceof BsonString collection) {
                names.add(collection.getValue());
            }
            addWithin(fields.get("pipeline"), names);
        }
    }

    private static void addWithin(@Nullable BsonValue pipeline, Set<String> names) {
        if (pipeline instanceof BsonArray stages) {
            names.addAll(of(stages));
        }
    }
}
