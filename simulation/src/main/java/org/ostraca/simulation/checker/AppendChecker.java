package org.ostraca.simulation.checker;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Checks transactions that append to lists for snapshot isolation, with each client seeing its own past.
 *
 * <p>The last lists give the order of all writes. From that and the reads follows which starts and commits must precede
 * which. The history is allowed if these demands have no cycle. Write skew makes none.
 */
public final class AppendChecker {
    private final List<Op<List<Step>>> transactions;
    private final Map<Integer, List<Integer>> lists;
    private final Map<Integer, Integer> writers = new HashMap<>();
    private final Precedence<Moment> order = new Precedence<>();
    private final List<String> anomalies = new ArrayList<>();

    public sealed interface Step {}

    /** No two appends have the same element. */
    public record Append(int key, int element) implements Step {}

    public record Read(int key, List<Integer> list) implements Step {}

    private record Moment(int transaction, boolean commit) {}

    private AppendChecker(List<Op<List<Step>>> transactions, Map<Integer, List<Integer>> lists) {
        this.transactions = transactions;
        this.lists = lists;
    }

    /** Each client's transactions must be in the order in which it ran them. */
    public static List<String> check(List<Op<List<Step>>> transactions, Map<Integer, List<Integer>> lastLists) {
        AppendChecker checker = new AppendChecker(transactions, lastLists);
        List<Integer> committed = checker.findCommitted();
        checker.orderWrites();
        if (checker.anomalies.isEmpty()) {
            checker.orderSessions();
            committed.forEach(checker::orderReads);
            checker.reportCycle();
        }
        return checker.anomalies;
    }

    private List<Integer> findCommitted() {
        List<Integer> committed = new ArrayList<>();
        for (int index = 0; index < transactions.size(); index++) {
            Op<List<Step>> op = transactions.get(index);
            List<Append> appends = op.value().stream()
                    .filter(Append.class::isInstance)
                    .map(Append.class::cast)
                    .toList();
            long found = appends.stream()
                    .filter(append -> list(append.key).contains(append.element))
                    .count();
            if (!op.allows(found, appends.size())) {
                anomalies.add("The lists have " + found + " of the appends of " + op);
            }
            if (op.ok() || found > 0) {
                committed.add(index);
                order.add(new Moment(index, false), new Moment(index, true));
            }
            for (Append append : appends) {
                writers.put(append.element, index);
            }
        }
        return committed;
    }

    private void orderWrites() {
        lists.forEach((key, list) -> {
            if (Set.copyOf(list).size() != list.size() || !writers.keySet().containsAll(list)) {
                anomalies.add("List " + key + " has an element twice, or one that nobody appended: " + list);
                return;
            }
            for (int at = 1; at < list.size(); at++) {
                int earlier = requireNonNull(writers.get(list.get(at - 1)));
                int later = requireNonNull(writers.get(list.get(at)));
                if (earlier != later) {
                    sees(later, earlier);
                }
            }
        });
    }

    private void orderSessions() {
        Map<Integer, Integer> latest = new HashMap<>();
        for (int index = 0; index < transactions.size(); index++) {
            Op<List<Step>> op = transactions.get(index);
            Integer previous = op.ok() ? latest.put(op.client(), index) : null;
            if (previous != null) {
                sees(index, previous);
            }
        }
    }

    private void orderReads(int reader) {
        Op<List<Step>> op = transactions.get(reader);
        Map<Integer, List<Integer>> appended = new HashMap<>();
        for (Step step : op.value()) {
            if (step instanceof Append append) {
                appended.computeIfAbsent(append.key, key -> new ArrayList<>()).add(append.element);
            } else if (step instanceof Read read) {
                List<Integer> own = appended.getOrDefault(read.key, List.of());
                List<Integer> last = list(read.key);
                int others = read.list.size() - own.size();
                if (others < 0 || !read.list.subList(others, read.list.size()).equals(own)) {
                    anomalies.add("A read lacks its transaction's own appends: " + op);
                } else if (Collections.indexOfSubList(last, read.list) != 0) {
                    anomalies.add("A read is no prefix of the last list " + last + ": " + op);
                } else {
                    orderRead(reader, last, others);
                }
            }
        }
    }

    private void orderRead(int reader, List<Integer> list, int seen) {
        if (seen > 0) {
            sees(reader, requireNonNull(writers.get(list.get(seen - 1))));
        }
        if (seen < list.size()) {
            order.add(new Moment(reader, false), new Moment(requireNonNull(writers.get(list.get(seen))), true));
        }
    }

    private void sees(int later, int earlier) {
        order.add(new Moment(earlier, true), new Moment(later, false));
    }

    private void reportCycle() {
        List<Moment> cycle = order.cycle();
        if (!cycle.isEmpty()) {
            anomalies.add(cycle.stream()
                    .map(moment -> (moment.commit ? "commit of " : "start of ") + transactions.get(moment.transaction))
                    .collect(Collectors.joining("\n    ", "A cycle, in which each must precede the next:\n    ", "")));
        }
    }

    private List<Integer> list(int key) {
        return lists.getOrDefault(key, List.of());
    }
}
