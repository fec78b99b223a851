package org.ostraca.router.shape;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.router.security.Scram;

/**
 * What the queries of one shape and hint have taken.
 *
 * @param plan that of the latest
 * @param sorts how many had to sort their matches
 */
public record ShapeCosts(
        QueryShape shape,
        @Nullable BsonValue hint,
        String plan,
        long count,
        long sorts,
        long lastMicros,
        long firstSeenMillis,
        long lastSeenMillis,
        Spread micros,
        Spread firstMicros,
        Spread waitedMicros,
        Spread returned,
        Spread matched,
        Spread keys,
        Spread documents) {

    /** One figure of many executions. */
    public record Spread(long sum, long max, long min, BsonDouble squares) {
        Spread plus(Spread other) {
            return new Spread(
                    sum + other.sum,
                    Math.max(max, other.max),
                    Math.min(min, other.min),
                    new BsonDouble(squares.getValue() + other.squares.getValue()));
        }

        Doc describe() {
            return Doc.doc()
                    .add("sum", sum)
                    .add("max", max)
                    .add("min", min)
                    .add(
                            "sumOfSquares",
                            new BsonDecimal128(
                                    new Decimal128(new BigDecimal(squares.getValue(), MathContext.DECIMAL128))));
        }
    }

    /** What several routers report, with one entry for each shape and hint, the most time first. */
    public static List<ShapeCosts> merged(Stream<ShapeCosts> reported) {
        Map<String, ShapeCosts> byKey = new LinkedHashMap<>();
        reported.forEach(costs -> byKey.merge(costs.keyHash(), costs, ShapeCosts::plus));
        return byKey.values().stream()
                .sorted(Comparator.comparingLong(costs -> -costs.micros.sum))
                .toList();
    }

    private ShapeCosts plus(ShapeCosts other) {
        ShapeCosts latest = other.lastSeenMillis > lastSeenMillis ? other : this;
        return new ShapeCosts(
                shape,
                hint,
                latest.plan,
                count + other.count,
                sorts + other.sorts,
                latest.lastMicros,
                Math.min(firstSeenMillis, other.firstSeenMillis),
                latest.lastSeenMillis,
                micros.plus(other.micros),
                firstMicros.plus(other.firstMicros),
                waitedMicros.plus(other.waitedMicros),
                returned.plus(other.returned),
                matched.plus(other.matched),
                keys.plus(other.keys),
                documents.plus(other.documents));
    }

    /** Keys or documents, whichever were more. */
    public long examined() {
        return Math.max(keys.sum, documents.sum);
    }

    static RawDocument keyOf(QueryShape shape, @Nullable BsonValue hint) {
        return RawDocument.of(
                Doc.doc().add("queryShape", shape.document()).add("hint", hint).build());
    }

    private String keyHash() {
        return Base64.getEncoder()
                .encodeToString(Scram.SHA_256.hash(keyOf(shape, hint).toBytes()));
    }

    /** As {@code $queryStats} shows it. */
    public BsonDocument describe(long nowMillis) {
        Doc metrics = Doc.doc()
                .add("lastExecutionMicros", lastMicros)
                .add("execCount", count)
                .add("totalExecMicros", micros.describe())
                .add("firstResponseExecMicros", firstMicros.describe())
                .add("docsReturned", returned.describe())
                .add("keysExamined", keys.describe())
                .add("docsExamined", documents.describe())
                .add("docsMatched", matched.describe())
                .add("lockWaitMicros", waitedMicros.describe())
                .add("hasSortStage", Doc.doc().add("true", sorts).add("false", count - sorts))
                .add("firstSeenTimestamp", new BsonDateTime(firstSeenMillis))
                .add("latestSeenTimestamp", new BsonDateTime(lastSeenMillis));
        return Doc.doc()
                .add("key", keyOf(shape, hint))
                .add("keyHash", keyHash())
                .add("queryShapeHash", shape.hash())
                .add("planSummary", plan)
                .add("metrics", metrics)
                .add("asOf", new BsonDateTime(nowMillis))
                .build();
    }
}
