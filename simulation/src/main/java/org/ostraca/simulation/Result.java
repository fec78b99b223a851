package org.ostraca.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.ostraca.base.env.RarePath;
import org.ostraca.simulation.checker.Op;
import org.ostraca.simulation.kernel.Fault;
import org.ostraca.simulation.replica.LogPath;

/**
 * What one run, or several together, did and found.
 *
 * @param operations those that clients completed and the checkers saw, by outcome
 * @param reached how often each rare path was taken, and each kind of move completed
 */
public record Result(
        long runs,
        Map<Op.Outcome, Long> operations,
        Map<Fault, Long> faults,
        Map<String, Long> reached,
        long nanos,
        long failures,
        List<String> anomalies,
        long hash) {
    static final Result NONE = new Result(0, Map.of(), Map.of(), Map.of(), 0, 0, List.of(), 0);

    /** The sum has no anomalies or hash of its own. */
    Result plus(Result other) {
        return new Result(
                runs + other.runs,
                sum(operations, other.operations),
                sum(faults, other.faults),
                sum(reached, other.reached),
                nanos + other.nanos,
                failures + other.failures,
                List.of(),
                0);
    }

    private static <K extends Comparable<K>> Map<K, Long> sum(Map<K, Long> first, Map<K, Long> second) {
        Map<K, Long> sum = new TreeMap<>(first);
        second.forEach((key, count) -> sum.merge(key, count, Long::sum));
        return sum;
    }

    /** The counts, a line each. A rare path that no run reached is listed with zero. */
    List<String> details() {
        List<String> lines = new ArrayList<>();
        Map<String, Long> paths = new TreeMap<>(reached);
        Stream.concat(Stream.of(RarePath.values()), Stream.of(LogPath.values()))
                .forEach(path -> paths.putIfAbsent(path.name(), 0L));
        addTable(lines, "Operations", operations);
        addTable(lines, "Faults", faults);
        addTable(lines, "Rare paths and moves", paths);
        return lines;
    }

    private static void addTable(List<String> lines, String title, Map<?, Long> counts) {
        lines.add(title);
        counts.forEach((name, count) -> lines.add(String.format(
                Locale.ROOT,
                "  %-26s %12d",
                name.toString().toLowerCase(Locale.ROOT).replace('_', '-'),
                count)));
    }

    String summary() {
        return String.format(
                Locale.ROOT,
                "%d seeds, %d operations, %d faults, %.2f simulated hours, %d failures",
                runs,
                total(operations),
                total(faults),
                nanos / 3.6e12,
                failures);
    }

    private static long total(Map<?, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}
