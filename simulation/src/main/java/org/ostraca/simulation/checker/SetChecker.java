package org.ostraca.simulation.checker;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** A scan has every number that was acknowledged before it began, once, and none that nobody had tried to insert. */
public final class SetChecker {
    /** A scan of the numbers from this one on. */
    public record Scan(int from, List<Integer> found) {}

    private SetChecker() {}

    public static List<String> check(List<Op<Integer>> inserts, List<Op<Scan>> scans) {
        NavigableMap<Integer, Op<Integer>> byNumber = new TreeMap<>();
        inserts.forEach(insert -> byNumber.put(insert.value(), insert));
        List<String> anomalies = new ArrayList<>();
        for (Op<Scan> scan : scans.stream().filter(Op::ok).toList()) {
            Set<Integer> seen = new HashSet<>();
            for (int number : scan.value().found) {
                Op<Integer> insert = byNumber.get(number);
                if (!seen.add(number)) {
                    anomalies.add("The scan at " + scan.start() + " found " + number + " twice");
                } else if (insert == null || insert.failed() || insert.start() > scan.end()) {
                    anomalies.add("The scan at " + scan.start() + " found " + number + ", which was not inserted");
                }
            }
            byNumber.tailMap(scan.value().from).values().stream()
                    .filter(insert -> insert.ok() && insert.end() < scan.start() && !seen.contains(insert.value()))
                    .forEach(insert -> anomalies.add("The scan at " + scan.start() + " missed " + insert));
        }
        return anomalies;
    }
}
