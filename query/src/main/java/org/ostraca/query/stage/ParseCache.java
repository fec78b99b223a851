package org.ostraca.query.stage;

import java.util.IdentityHashMap;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.projection.Projection;
import org.ostraca.query.sort.SortOrder;

/** The parsed parts of one query's stages. Each is parsed once, for checking, planning and running. One thread at a time. */
public final class ParseCache {

    private final QueryContext context;
    private final IdentityHashMap<BsonValue, Filter> filters = new IdentityHashMap<>(1);
    private final IdentityHashMap<BsonValue, Expression> expressions = new IdentityHashMap<>(1);
    private final IdentityHashMap<BsonValue, Grouping> groupings = new IdentityHashMap<>(1);
    private final IdentityHashMap<Stage.Project, Projection> projections = new IdentityHashMap<>(1);

    public ParseCache(QueryContext context) {
        this.context = context;
    }

    public QueryContext context() {
        return context;
    }

    public Filter filter(BsonDocument source) {
        return filters.computeIfAbsent(source, first -> Filter.forMatch(source, context));
    }

    public Expression expression(BsonValue source) {
        return expressions.computeIfAbsent(source, first -> Expression.parse(source, context));
    }

    public Grouping grouping(Stage.Group stage) {
        return groupings.computeIfAbsent(stage.spec(), spec -> Grouping.parse(spec, context));
    }

    public Projection projection(Stage.Project stage) {
        return projections.computeIfAbsent(stage, first -> switch (stage.operator()) {
            case "$project" -> Projection.forProject(stage.spec(), context);
            case "$unset" -> Projection.forUnset(stage.spec(), context);
            default -> Projection.forAddFields(stage.spec(), context);
        });
    }

    public SortOrder order(Stage.Sort stage) {
        return SortOrder.parse(stage.order(), context);
    }

    public UnaryOperator<BsonDocument> reshaping(Stage.Reshaping stage) {
        return stage instanceof Stage.ReplaceRoot replace
                ? DocumentStages.replacement(expression(replace.expression()))
                : projection((Stage.Project) stage)::apply;
    }
}
