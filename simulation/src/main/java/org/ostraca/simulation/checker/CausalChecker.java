package org.ostraca.simulation.checker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A client that counts up in a document of its own reads no less than it has written or read, and no more than it has tried. */
public final class CausalChecker {
    public record Count(boolean written, int value) {}

    private CausalChecker() {}

    /** Each client's operations must be in the order in which it ran them. */
    public static List<String> check(List<Op<Count>> history) {
        Map<Integer, Integer> known = new HashMap<>();
        Map<Integer, Integer> tried = new HashMap<>();
        List<String> anomalies = new ArrayList<>();
        for (Op<Count> op : history) {
            int value = op.value().value;
            if (op.value().written) {
                tried.merge(op.client(), value, Math::max);
            } else if (op.ok()
                    && (value < known.getOrDefault(op.client(), 0) || value > tried.getOrDefault(op.client(), 0))) {
                anomalies.add("After it knew of " + known.get(op.client()) + " and had tried " + tried.get(op.client())
                        + ": " + op);
            }
            if (op.ok()) {
                known.merge(op.client(), value, Math::max);
            }
        }
        return anomalies;
    }
}
