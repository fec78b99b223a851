package org.ostraca.simulation.checker;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** An {@code updateMany} changes no document twice. If it succeeds, it changes each match, and says so. */
public record IncrementChecker(int groupSize) {
    /** Adds one to a counter of its own in each document of a group. */
    public record Increment(int group, String counter, long modified) {}

    public record Counters(int group, Map<String, Integer> values) {}

    public List<String> check(List<Op<Increment>> increments, List<Counters> documents) {
        Map<Integer, List<Counters>> groups = documents.stream().collect(Collectors.groupingBy(Counters::group));
        List<String> anomalies = new ArrayList<>();
        for (Op<Increment> op : increments) {
            Increment increment = op.value();
            List<Integer> values = groups.getOrDefault(increment.group, List.of()).stream()
                    .map(document -> document.values.getOrDefault(increment.counter, 0))
                    .toList();
            if (values.size() != groupSize || !values.stream().allMatch(value -> op.allows(value, 1))) {
                anomalies.add("The counters are " + values + " after " + op);
            } else if (op.ok() && increment.modified != groupSize) {
                anomalies.add("The reply does not count " + groupSize + " documents: " + op);
            }
        }
        return anomalies;
    }
}
