package org.ostraca.query.group;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Compaction;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.accumulator.Aggregate;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.script.Host;
import org.ostraca.script.Script;

/** The reduce of a {@code mapReduce}, over documents {@code {k, v}}. As in MongoDB, it may be given its own results. */
final class Reducer implements Accumulator {
    private static final int MAX_VALUES = 5_000;
    private static final long MAX_BYTES = 1024 * 1024;

    private final Script script;
    private final Host host;
    private final BsonDocument scope;
    private final Deque<BsonValue> newestFirst = new ArrayDeque<>(2);
    private BsonValue key = BsonNull.VALUE;
    private long bytes;
    private long reducedBytes;

    private Reducer(Script script, Host host, BsonDocument scope) {
        this.script = script;
        this.host = host;
        this.scope = scope;
    }

    static Aggregate parse(BsonValue spec, QueryContext context) {
        Arguments arguments = Arguments.of("$_reduce", spec, ErrorCode.TYPE_MISMATCH, List.of("body", "pair", "scope"));
        Script script = context.script(
                Operands.code(arguments.get("body"), ErrorCode.TYPE_MISMATCH, arguments.describe("body")));
        BsonDocument scope =
                Operands.document(arguments.get("scope"), ErrorCode.TYPE_MISMATCH, arguments.describe("scope"));
        Host host = context.scriptHost();
        return new Aggregate(arguments.require("pair"), key -> new Reducer(script, host, scope));
    }

    @Override
    public void add(@Nullable BsonValue value) {
        // A large result is reduced again only once as much has been added, which keeps the work linear.
        if (newestFirst.size() >= MAX_VALUES || bytes > MAX_BYTES + 2 * reducedBytes) {
            BsonValue reduced = result();
            newestFirst.clear();
            newestFirst.push(reduced);
            reducedBytes = ValueSize.inHeap(reduced);
            bytes = reducedBytes;
        }
        BsonDocument pair = Operands.document(value, ErrorCode.TYPE_MISMATCH, "'pair' of $_reduce");
        if (newestFirst.isEmpty()) {
            key = Compaction.ofValue(Values.orNull(pair.get("k")));
        }
        BsonValue added = Compaction.ofValue(Values.orNull(pair.get("v")));
        newestFirst.push(added);
        bytes += ValueSize.inHeap(added);
    }

    @Override
    public BsonValue result() {
        return script.call(host, List.of(key, new BsonArray(List.copyOf(newestFirst))), scope);
    }

    @Override
    public BsonValue partial() {
        return new BsonDocument("k", key).append("v", result());
    }

    @Override
    public long bytes() {
        return bytes;
    }
}
