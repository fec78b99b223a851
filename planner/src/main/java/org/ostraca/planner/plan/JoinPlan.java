package org.ostraca.planner.plan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.planner.analysis.Conjunct;
import org.ostraca.planner.analysis.StageEffects;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Term;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageParser;
import org.ostraca.query.value.PathSet;

/**
 * How a {@code $lookup} can ask for the matches of many documents at once: by the values that each needs at one path.
 *
 * @param local the path of those values in the document or, if {@code fromVariable}, in its variables
 * @param anyOf whether the variable is an array of them
 * @param candidates what to run on the other collection, after the filter by those values
 * @param limited whether each document takes only the first few of its matches
 */
public record JoinPlan(
        FieldPath local,
        boolean fromVariable,
        boolean anyOf,
        FieldPath foreign,
        List<Stage> candidates,
        boolean limited) {

    /** Null if each document needs a query of its own. The cache has the join's variables unbound. */
    public static @Nullable JoinPlan of(Stage.Lookup lookup, ParseCache parsed) {
        List<Stage> pipeline = lookup.pipeline();
        List<Conjunct> leading = !pipeline.isEmpty() && pipeline.get(0) instanceof Stage.Match match
                ? Conjunct.allIn(match.filter(), parsed)
                : List.of();
        if (lookup.from() == null
                || pipeline.stream().anyMatch(Stage.VectorSearch.class::isInstance)
                || !StageParser.metadataOf(pipeline).isEmpty()
                || leading.stream()
                        .anyMatch(conjunct -> Filter.has(conjunct.clause(), Clause.Text.class::isInstance))) {
            return null;
        }
        String local = lookup.localField();
        if (local != null) {
            return of(
                    FieldPath.of(local),
                    false,
                    false,
                    FieldPath.of(requireNonNull(lookup.foreignField())),
                    pipeline,
                    leading,
                    parsed);
        }
        for (Conjunct conjunct : leading) {
            if (conjunct.clause() instanceof Clause.Whole whole
                    && whole.term() instanceof Term.Call call
                    && Set.of("$eq", "$in").contains(call.operator())) {
                boolean anyOf = call.operator().equals("$in");
                int side = !anyOf && call.operands().get(1) instanceof Term.Field ? 1 : 0;
                if (call.operands().get(side) instanceof Term.Field field
                        && call.operands().get(1 - side) instanceof Term.Variable variable
                        && lookup.let().containsKey(variable.path().part(0))) {
                    return of(variable.path(), true, anyOf, field.path(), pipeline, leading, parsed);
                }
            }
        }
        return null;
    }

    private static JoinPlan of(
            FieldPath local,
            boolean fromVariable,
            boolean anyOf,
            FieldPath foreign,
            List<Stage> pipeline,
            List<Conjunct> leading,
            ParseCache parsed) {
        List<Stage> candidates = new ArrayList<>();
        leading.stream()
                .filter(conjunct -> !Filter.has(conjunct.clause(), Clause.Whole.class::isInstance))
                .forEach(conjunct -> candidates.add(new Stage.Match(conjunct.source())));
        PathSet read = StageEffects.of(pipeline, PathSet.ALL, parsed).reads().plus(PathSet.of(foreign));
        if (!read.isAll()) {
            candidates.add(Stage.KeepFields.of(read));
        }
        boolean limited = pipeline.stream().anyMatch(stage -> stage instanceof Stage.Limit limit && limit.count() != 0);
        return new JoinPlan(local, fromVariable, anyOf, foreign, candidates, limited);
    }

    /** The values that a document's matches have one of, or null if only a query of its own can find them. */
    public @Nullable List<BsonValue> keys(BsonDocument document, BsonDocument variables) {
        if (!fromVariable) {
            // A document without the local field joins with null.
            List<BsonValue> keys = local.valuesIn(document);
            return keys.isEmpty() ? List.of(BsonNull.VALUE) : keys;
        }
        BsonValue value = local.get(variables);
        if (value == null || value.isArray() != anyOf) {
            return null;
        }
        // An expression compares arrays whole, and takes missing for undefined.
        List<BsonValue> keys = anyOf ? value.asArray() : List.of(value);
        return keys.stream()
                        .anyMatch(key ->
                                key.isArray() || key instanceof BsonUndefined || key.equals(QueryContext.MISSING))
                ? null
                : keys;
    }
}
