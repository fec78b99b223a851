package org.ostraca.router.read;

import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.StageParser;

/**
 * A read as a command gives it. It is parsed once its collection is known, which may have a collation.
 *
 * @param bypassValidation for the writes of {@code $out} and {@code $merge}
 */
public record ReadSpec(Function<ParseCache, Query> parser, boolean bypassValidation) {

    public static ReadSpec of(Query query) {
        return new ReadSpec(parsed -> query, false);
    }

    public static ReadSpec aggregate(List<BsonDocument> stages, @Nullable BsonValue hint, boolean bypassValidation) {
        return new ReadSpec(
                parsed -> Query.ofPipeline(new StageParser(parsed).parse(stages))
                        .using(new Query.Access(hint, null, null)),
                bypassValidation);
    }

    public ReadSpec changed(UnaryOperator<Query> change) {
        return new ReadSpec(parser.andThen(change), bypassValidation);
    }
}
