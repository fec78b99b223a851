package org.ostraca.router.shape;

import static java.util.Objects.requireNonNullElse;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.protocol.Effort;

/** The costs of this router's queries, by shape. When it is full, it forgets the shapes that ran longest ago. */
public final class QueryStats {
    private static final int MAX_SHAPES = 2_000;
    private static final int MAX_BYTES = 2 * 1024 * 1024;
    private static final int MAX_SHAPE_BYTES = 32 * 1024;

    /** Finding the shape of a larger filter or pipeline would hold up other clients. */
    private static final int MAX_QUERY_BYTES = 256 * 1024;

    private final Env env;

    /** Spares most commands the making of their shape. */
    private final Map<Long, Tally> byFingerprint = new ConcurrentHashMap<>();

    private final Map<ByteBuffer, Tally> byKey = new LinkedHashMap<>();
    private long bytes;

    public QueryStats(Env env) {
        this.env = env;
    }

    /** Counts a command that has searched a collection. Any other is left out. */
    public void add(String database, BsonDocument command, Execution execution) {
        String plan = execution.effort().plan();
        if (plan == null || command.containsKey("explain")) {
            return;
        }
        long fingerprint = Fingerprint.of(database, command);
        Tally tally = byFingerprint.get(fingerprint);
        if (tally == null
                && (fingerprint != Fingerprint.NONE || command.getFirstKey().equals("aggregate"))) {
            tally = find(database, command, fingerprint);
        }
        if (tally != null) {
            tally.add(execution, plan, env.hostMillis());
        }
    }

    private @Nullable Tally find(String database, BsonDocument command, long fingerprint) {
        String name = command.getFirstKey();
        BsonDocument search = QueryShape.searches(name, command).get(0);
        QueryShape shape = sizeOf(search.get(requireNonNullElse(QueryShape.filterField(name), "pipeline")))
                                + sizeOf(search.get("projection"))
                        > MAX_QUERY_BYTES
                ? null
                : QueryShape.of(database, command);
        RawDocument key = shape == null ? null : ShapeCosts.keyOf(shape, search.get("hint"));
        return key == null || key.byteLength() > MAX_SHAPE_BYTES ? null : find(key, fingerprint);
    }

    private static long sizeOf(@Nullable BsonValue part) {
        return part instanceof BsonArray stages
                ? stages.stream().mapToLong(QueryStats::sizeOf).sum()
                : part instanceof RawDocument raw ? raw.byteLength() : 0;
    }

    private synchronized Tally find(RawDocument key, long fingerprint) {
        Tally tally = byKey.get(ByteBuffer.wrap(key.toBytes()));
        if (tally == null) {
            if (byKey.size() >= MAX_SHAPES || bytes > MAX_BYTES) {
                forgetOldest();
            }
            tally = new Tally(key, env.hostMillis());
            byKey.put(ByteBuffer.wrap(key.toBytes()), tally);
            bytes += key.byteLength();
        }
        if (fingerprint != Fingerprint.NONE) {
            if (byFingerprint.size() >= 4 * MAX_SHAPES) {
                byFingerprint.clear();
            }
            byFingerprint.put(fingerprint, tally);
        }
        return tally;
    }

    private void forgetOldest() {
        byKey.values().stream()
                .map(tally -> Map.entry(tally.lastSeen(), tally.key))
                .sorted(Map.Entry.comparingByKey())
                .limit(1 + byKey.size() / 4)
                .toList()
                .forEach(old -> {
                    byKey.remove(ByteBuffer.wrap(old.getValue().toBytes()));
                    bytes -= old.getValue().byteLength();
                });
        byFingerprint.clear();
    }

    public synchronized List<ShapeCosts> list() {
        return byKey.values().stream()
                .map(Tally::costs)
                .filter(costs -> costs.count() > 0)
                .toList();
    }

    /** One figure. Its tally's monitor guards it. */
    private static final class Figure {
        private long sum;
        private long max;
        private long min = Long.MAX_VALUE;
        private double squares;

        void add(long value) {
            sum += value;
            max = Math.max(max, value);
            min = Math.min(min, value);
            squares += (double) value * value;
        }

        ShapeCosts.Spread spread() {
            return new ShapeCosts.Spread(sum, max, min, new BsonDouble(squares));
        }
    }

    private static final class Tally {
        private final RawDocument key;
        private final long firstSeen;
        private final Figure micros = new Figure();
        private final Figure firstMicros = new Figure();
        private final Figure waited = new Figure();
        private final Figure returned = new Figure();
        private final Figure matched = new Figure();
        private final Figure keys = new Figure();
        private final Figure documents = new Figure();
        private String plan = "";
        private long count;
        private long sorts;
        private long lastMicros;
        private long lastSeen;

        Tally(RawDocument key, long now) {
            this.key = key;
            firstSeen = now;
            lastSeen = now;
        }

        synchronized void add(Execution execution, String itsPlan, long now) {
            Effort effort = execution.effort();
            plan = itsPlan;
            count++;
            sorts += effort.sorted() ? 1 : 0;
            lastMicros = execution.micros();
            lastSeen = now;
            micros.add(execution.micros());
            firstMicros.add(execution.firstMicros());
            waited.add(effort.waitedMicros());
            returned.add(execution.returned());
            matched.add(effort.matched());
            keys.add(effort.keys());
            documents.add(effort.documents());
        }

        synchronized long lastSeen() {
            return lastSeen;
        }

        synchronized ShapeCosts costs() {
            return new ShapeCosts(
                    new QueryShape(key.getDocument("queryShape")),
                    key.get("hint"),
                    plan,
                    count,
                    sorts,
                    lastMicros,
                    firstSeen,
                    lastSeen,
                    micros.spread(),
                    firstMicros.spread(),
                    waited.spread(),
                    returned.spread(),
                    matched.spread(),
                    keys.spread(),
                    documents.spread());
        }
    }
}
