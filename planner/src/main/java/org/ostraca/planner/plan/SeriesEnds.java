package org.ostraca.planner.plan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.planner.Query;
import org.ostraca.query.expression.Term;
import org.ostraca.query.group.GroupField;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** The groups over a time series that want only the earliest or the latest measurement of each series. */
public record SeriesEnds(@Nullable String metaField, String timeField, ParseCache parsed) {
    private static final String SORT_BY = "sortBy";

    /**
     * Turns a sort by time and a group of {@code $first} or {@code $last} values into one group of {@code $top} or
     * {@code $bottom}, which shards can run. They keep the whole order, since arrays that make one key need not sort
     * alike.
     */
    public Query rewrite(Query written) {
        List<Stage> stages = new ArrayList<>(written.stages());
        int at = (int) stages.stream().takeWhile(Stage.Match.class::isInstance).count();
        if (at + 1 >= stages.size()
                || !(stages.get(at) instanceof Stage.Sort sort
                        && sort.limit() == 0
                        && stages.get(at + 1) instanceof Stage.Group group)) {
            return written;
        }
        Grouping grouping = parsed.grouping(group);
        Term key = grouping.key().term();
        Set<String> operators =
                grouping.fields().stream().map(GroupField::operator).collect(Collectors.toSet());
        // Another rule serves those, and may use an index.
        boolean firstOfEach = key instanceof Term.Field && operators.equals(Set.of("$first"));
        boolean byTime = sort.order().containsKey(timeField)
                && sort.order().entrySet().stream()
                        .allMatch(field -> field.getValue().isNumber()
                                && (field.getKey().equals(timeField)
                                        || key.effects().reads().paths().contains(FieldPath.of(field.getKey()))));
        if (firstOfEach
                || !byTime
                || !isOfSeries(key)
                || !(operators.equals(Set.of("$first")) || operators.equals(Set.of("$last")))) {
            return written;
        }
        BsonDocument spec = Values.shallowCopy(group.spec().asDocument());
        for (GroupField field : grouping.fields()) {
            Doc arguments = Doc.doc()
                    .add(SORT_BY, sort.order())
                    .add("output", field.aggregate().input());
            spec.put(
                    field.name(),
                    new BsonDocument(operators.contains("$first") ? "$top" : "$bottom", arguments.build()));
        }
        stages.set(at + 1, new Stage.Group(spec, group.phase()));
        stages.remove(at);
        return written.then(stages);
    }

    /** The order of time in which the query takes only the first of each series, or null if it reads more. */
    public @Nullable SortOrder orderOf(Query query) {
        if (query.sort() != null
                || query.hasWindow()
                || query.projection() != null
                || query.stages().isEmpty()
                || !(query.stages().get(0) instanceof Stage.Group group)) {
            return null;
        }
        Grouping grouping = parsed.grouping(group);
        Set<Integer> directions = grouping.fields().stream()
                .map(field ->
                        direction(field.operator(), group.spec().asDocument().getDocument(field.name())))
                .collect(Collectors.toSet());
        return isOfSeries(grouping.key().term()) && directions.size() <= 1 && !directions.contains(0)
                ? SortOrder.parse(
                        Doc.doc()
                                .add(timeField, directions.contains(-1) ? -1 : 1)
                                .build(),
                        parsed.context())
                : null;
    }

    /** 1 for an accumulator that takes the earliest, -1 for the latest, and 0 for any other. */
    private int direction(String operator, BsonDocument call) {
        BsonValue operand = requireNonNull(call.get(operator));
        if (operand.equals(new BsonString("$" + timeField))) {
            return operator.equals("$min") ? 1 : operator.equals("$max") ? -1 : 0;
        }
        int end = operator.equals("$top") ? 1 : operator.equals("$bottom") ? -1 : 0;
        BsonDocument order = end == 0 ? RawDocument.EMPTY : operand.asDocument().getDocument(SORT_BY);
        boolean bySeries = order.entrySet().stream()
                .allMatch(field -> field.getValue().isNumber()
                        && (field.getKey().equals(timeField)
                                || FieldPath.of(field.getKey()).part(0).equals(metaField)));
        return bySeries && order.get(timeField) instanceof BsonNumber way ? end * way.intValue() : 0;
    }

    /** Whether the key is made of parts of the meta field as they are, so that a series lies in one group. */
    private boolean isOfSeries(Term key) {
        if (key instanceof Term.Call object && object.operator().equals(Term.Call.OBJECT)) {
            // In an object, a missing meta field differs from a null, which is the same series.
            return object.operands().stream().allMatch(part -> isMeta(part, 2) || isMetaOrNull(part));
        }
        return key instanceof Term.Constant || isMeta(key, 1);
    }

    private boolean isMetaOrNull(Term term) {
        return term instanceof Term.Call call
                && call.operator().equals("$ifNull")
                && call.operands().size() == 2
                && isMeta(call.operands().get(0), 1)
                && call.operands().get(1).equals(new Term.Constant(BsonNull.VALUE));
    }

    private boolean isMeta(Term term, int leastParts) {
        return term instanceof Term.Field field
                && field.path().size() >= leastParts
                && field.path().part(0).equals(metaField);
    }
}
