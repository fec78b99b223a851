package org.ostraca.query.expression;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** One operator in a parsed expression. */
@FunctionalInterface
interface Node {
    @Nullable
    BsonValue evaluate(Frame frame);

    static List<@Nullable BsonValue> evaluateAll(List<Node> nodes, Frame frame) {
        List<@Nullable BsonValue> values = new ArrayList<>(nodes.size());
        for (Node node : nodes) {
            values.add(node.evaluate(frame));
        }
        return values;
    }

    /** A value that is known before any document is read. */
    record Constant(@Nullable BsonValue value) implements Node {
        @Override
        public @Nullable BsonValue evaluate(Frame frame) {
            return value;
        }
    }
}
