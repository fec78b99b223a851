package org.ostraca.script;

import java.util.List;
import org.bson.BsonValue;

/** One run's requests whose values stay in the engine's heap, which spares the engine a text to make or to parse. */
final class Mailbox {
    // What the signal says. values.js has the same numbers.
    private static final int NOTHING = 0;
    private static final int ARGUMENTS_READY = 1;
    private static final int DATABASE = 2;
    private static final int RESULT = 3;
    private static final int ANSWERED_AS_USUAL = 4;
    private static final int ANSWERED = 5;

    private final EngineHeap heap;
    private final Interpreter.Outside outside;
    private String answer = "";

    Mailbox(EngineHeap heap, Interpreter.Outside outside) {
        this.heap = heap;
        this.outside = outside;
    }

    /** Otherwise the engine asks for its request. */
    void offerArguments() {
        List<BsonValue> arguments = outside.arguments();
        if (arguments != null && heap.putScalars(arguments)) {
            heap.signal(ARGUMENTS_READY);
        }
    }

    /** Answers the request that is signalled, if there is one. A value that takes the engine to encode is left to come as text. */
    void ring() {
        int signal = heap.signal();
        if (signal != DATABASE && signal != RESULT) {
            return;
        }
        heap.signal(NOTHING);
        String value = heap.outgoing();
        if (value != null) {
            outside.expect(value.length());
            answer = outside.answer(signal == DATABASE ? "database" : "result", value);
            heap.signal(answer.equals(heap.usualAnswer()) ? ANSWERED_AS_USUAL : ANSWERED);
        }
    }

    String takeAnswer() {
        String taken = answer;
        answer = "";
        return taken;
    }
}
