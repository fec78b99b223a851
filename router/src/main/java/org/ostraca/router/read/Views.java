package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageParser;

/** A read of a view is a read of its source, with the view's stages first. So the rules see through views. */
final class Views {

    private Views() {}

    static ReadSpec inline(CollectionKind.View view, ReadSpec read) {
        return new ReadSpec(parsed -> inline(view, read.parser().apply(parsed), parsed), read.bypassValidation());
    }

    private static Query inline(CollectionKind.View view, Query query, ParseCache parsed) {
        Query.Access access = query.access();
        if (access != null && (access.min() != null || access.max() != null)) {
            throw ErrorCode.INVALID_PIPELINE_OPERATOR.error("A view has no index to bound with min and max");
        }
        int natural = new PreparedQuery(query.then(List.of()), parsed.context())
                .access()
                .naturalDirection();
        BsonDocument sort = natural == 0 ? query.sort() : null;
        List<BsonDocument> written = new ArrayList<>(view.pipeline());
        if (!query.filter().isEmpty()) {
            written.add(new BsonDocument("$match", query.filter()));
        }
        if (sort != null) {
            written.add(new BsonDocument("$sort", sort));
        }
        List<Stage> rest = new ArrayList<>();
        if (query.output() == Query.Output.COUNT) {
            rest.add(new Stage.Limit(0, query.withoutSkip().limit()));
        } else {
            rest.add(new Stage.Limit(query.skip(), query.limit()));
        }
        rest.removeIf(new Stage.Limit(0, 0)::equals);
        if (query.projection() != null || query.keysOnly()) {
            rest.add(new Stage.FindProjection(query.filter(), sort, query.projection(), query.keysOnly()));
        }
        rest.addAll(query.stages());
        rest.addAll(
                switch (query.output()) {
                    case DOCUMENTS, KEYED -> List.of();
                    case COUNT -> List.of(new Stage.Count(Stage.Phase.COMPLETE, query.skip(), query.limit()));
                    case DISTINCT ->
                        List.of(new Stage.Distinct(requireNonNull(query.distinctPath()), Stage.Phase.COMPLETE));
                });
        BsonValue hint = natural != 0
                ? new BsonDocument("$natural", new BsonInt32(natural))
                : access == null ? null : access.hint();
        return Query.ofPipeline(new StageParser(parsed).parseView(written, rest))
                .using(new Query.Access(hint, null, null));
    }
}
