package org.ostraca.query.expression;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.script.Host;
import org.ostraca.script.Script;

/** {@code $function}, and the two operators that {@code mapReduce} is translated to, whose scripts have a scope. */
final class ScriptOperators {
    private ScriptOperators() {}

    static void register(Operators operators) {
        operators.add("$function", ScriptOperators::function);
        operators.add("$_call", (name, spec, parser) -> {
            Arguments arguments = Arguments.of(name, spec, Problem.NOT_OBJECT, List.of("body", "args", "scope"));
            return call(arguments, script(arguments, parser), scope(arguments), parser);
        });
        operators.add("$_emit", ScriptOperators::emit);
    }

    private static Node function(String name, BsonValue spec, Parser parser) {
        Arguments arguments =
                new Arguments(name, Operands.document(spec, Problem.NOT_OBJECT, "The argument of " + name));
        Node call = call(arguments, script(arguments, parser), RawDocument.EMPTY, parser);
        if (!arguments.require("lang", Problem.NO_LANGUAGE).equals(new BsonString("js"))) {
            throw Problem.OTHER_LANGUAGE.error(arguments.describe("lang") + " must be \"js\"");
        }
        return call;
    }

    private static Script script(Arguments arguments, Parser parser) {
        if (!(parser.parse(arguments.require("body", Problem.NO_BODY)) instanceof Node.Constant body)) {
            throw Problem.BODY_VARIES.error(arguments.describe("body") + " must be a constant");
        }
        parser.markVarying();
        return parser.context().script(Operands.code(body.value(), Problem.BODY_TYPE, arguments.describe("body")));
    }

    private static BsonDocument scope(Arguments arguments) {
        return Operands.document(arguments.require("scope"), ErrorCode.TYPE_MISMATCH, arguments.describe("scope"));
    }

    private static Node call(Arguments arguments, Script script, BsonDocument scope, Parser parser) {
        Node given = parser.parse(arguments.require("args", Problem.NO_ARGUMENTS));
        Host host = parser.context().scriptHost();
        Reservation memory = parser.reserve(arguments.owner());
        String what = arguments.describe("args");
        return frame -> held(
                script.call(host, Operands.array(given.evaluate(frame), Problem.ARGUMENTS_TYPE, what), scope), memory);
    }

    private static Node emit(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(name, spec, Problem.NOT_OBJECT, List.of("body", "this", "scope"));
        Script script = script(arguments, parser);
        BsonDocument scope = scope(arguments);
        Node self = parser.parse(arguments.require("this"));
        Host host = parser.context().scriptHost();
        Reservation memory = parser.reserve("map");
        String what = arguments.describe("this");
        return frame -> held(
                script.map(host, Operands.document(self.evaluate(frame), ErrorCode.TYPE_MISMATCH, what), scope),
                memory);
    }

    private static BsonValue held(BsonValue result, Reservation memory) {
        memory.growTo(ValueSize.inHeap(result));
        return result;
    }

    private enum Problem implements Coded {
        NOT_OBJECT(31260),
        NO_BODY(31261),
        BODY_TYPE(31262),
        NO_ARGUMENTS(31263),
        ARGUMENTS_TYPE(31266),
        NO_LANGUAGE(31418),
        OTHER_LANGUAGE(31419),
        BODY_VARIES(31432);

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
