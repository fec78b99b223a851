package org.ostraca.query.group;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.accumulator.Aggregate;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.script.Host;
import org.ostraca.script.Script;

/** {@code $accumulator}. Inputs wait and go to the script together, since the state is copied for each call. */
final class ScriptAccumulator implements Accumulator {
    private static final int MAX_WAITING = 256;
    private static final long MAX_WAITING_BYTES = 256 * 1024;

    private final Definition definition;
    private final BsonArray initArguments;
    private final List<BsonArray> waiting = new ArrayList<>();
    private long waitingBytes;

    /** Absent until it is needed, so that a group which only merges does not count its first state twice. */
    private @Nullable BsonValue state;

    private long stateBytes;

    private record Definition(
            Host host,
            Script init,
            Script accumulate,
            Script merge,
            @Nullable Script finish) {}

    private ScriptAccumulator(Definition definition, BsonArray initArguments) {
        this.definition = definition;
        this.initArguments = initArguments;
    }

    static Aggregate parse(BsonValue spec, QueryContext context) {
        Arguments arguments = Arguments.of(
                "$accumulator",
                spec,
                Problem.NOT_OBJECT,
                Problem.UNKNOWN,
                "init",
                "initArgs",
                "accumulate",
                "accumulateArgs",
                "merge",
                "finalize",
                "lang");
        if (arguments.has("lang")
                && !Operands.string(arguments.get("lang"), Problem.LANGUAGE_TYPE, arguments.describe("lang"))
                        .equals("js")) {
            throw Problem.OTHER_LANGUAGE.error(arguments.describe("lang") + " must be \"js\"");
        }
        BiFunction<String, Coded, Script> script = (name, missing) -> {
            BsonValue source = Expression.foldOrNull(arguments.require(name, missing), context);
            if (source == null) {
                throw Problem.SCRIPT_VARIES.error(arguments.describe(name) + " must be a constant");
            }
            return context.script(Operands.code(source, Problem.SCRIPT_TYPE, arguments.describe(name)));
        };
        Definition definition = new Definition(
                context.scriptHost(),
                script.apply("init", Problem.NO_INIT),
                script.apply("accumulate", Problem.NO_ACCUMULATE),
                script.apply("merge", Problem.NO_MERGE),
                arguments.has("finalize") ? script.apply("finalize", Problem.UNKNOWN) : null);
        Expression initArguments = Expression.parse(arguments.fields().get("initArgs", new BsonArray()), context);
        return new Aggregate(
                arguments.require("accumulateArgs", Problem.NO_ARGUMENTS),
                key -> new ScriptAccumulator(
                        definition,
                        Operands.array(
                                initArguments.evaluate(key),
                                Problem.INIT_ARGUMENTS_TYPE,
                                arguments.describe("initArgs"))));
    }

    @Override
    public void add(@Nullable BsonValue value) {
        waiting.add(Operands.array(value, Problem.ARGUMENTS_TYPE, "'accumulateArgs' of $accumulator"));
        waitingBytes += ValueSize.inHeap(value);
        if (waiting.size() == MAX_WAITING || waitingBytes > MAX_WAITING_BYTES) {
            catchUp();
        }
    }

    private BsonValue catchUp() {
        BsonValue current =
                state != null ? state : definition.init.call(definition.host, initArguments, RawDocument.EMPTY);
        if (!waiting.isEmpty()) {
            current = definition.accumulate.fold(definition.host, current, waiting);
            waiting.clear();
            waitingBytes = 0;
        }
        keep(current);
        return current;
    }

    private void keep(BsonValue next) {
        state = next;
        stateBytes = ValueSize.inHeap(next);
    }

    @Override
    public BsonValue partial() {
        return catchUp();
    }

    @Override
    public void merge(BsonValue partial) {
        keep(
                state == null && waiting.isEmpty()
                        ? partial
                        : definition.merge.call(definition.host, List.of(catchUp(), partial), RawDocument.EMPTY));
    }

    @Override
    public BsonValue result() {
        Script finish = definition.finish;
        return finish == null ? catchUp() : finish.call(definition.host, List.of(catchUp()), RawDocument.EMPTY);
    }

    @Override
    public long bytes() {
        return stateBytes + waitingBytes;
    }

    private enum Problem implements Coded {
        SCRIPT_VARIES(4544701),
        SCRIPT_TYPE(4544702),
        NOT_OBJECT(4544703),
        LANGUAGE_TYPE(4544704),
        OTHER_LANGUAGE(4544705),
        UNKNOWN(4544706),
        NO_INIT(4544707),
        NO_ACCUMULATE(4544708),
        NO_MERGE(4544709),
        NO_ARGUMENTS(4544710),
        INIT_ARGUMENTS_TYPE(4544711),
        ARGUMENTS_TYPE(4544712);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
