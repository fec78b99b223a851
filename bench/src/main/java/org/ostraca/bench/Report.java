package org.ostraca.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ostraca.bench.measure.Figure;
import org.ostraca.bench.workload.Workload;

/** Outcomes as lines of text. */
final class Report {
    private static final String COMPARISON_ROW = "%-16s %-30s %10s %10s %6s %9s %9s";

    private Report() {}

    static List<String> of(Outcome outcome) {
        if (outcome.problem() != null) {
            return List.of(format("%-16s %s", outcome.workload(), outcome.problem()));
        }
        return outcome.figures().stream()
                .map(figure -> format(
                                "%-16s %10s %-22s %s",
                                outcome.workload(), number(figure.value()), figure.unit(), latency(figure))
                        .strip())
                .toList();
    }

    /** A ratio is the first server's figure over the peer's. Of a workload that ran several times, each figure is the median. */
    static List<String> compare(List<Outcome> ours, List<Outcome> peers) {
        List<String> lines = new ArrayList<>();
        lines.add(format(COMPARISON_ROW, "workload", "unit", "Ostraca", "peer", "ratio", "p99 ms", "peer p99")
                + "  ratios of the runs");
        Map<String, Double> ratios = new HashMap<>();
        for (String name : ours.stream().map(Outcome::workload).distinct().toList()) {
            List<Outcome> our = runs(ours, name);
            List<Outcome> peer = runs(peers, name);
            Optional<String> problem = Stream.concat(
                            problems("Ostraca: ", our),
                            peer.isEmpty() ? Stream.of("peer: not run") : problems("peer: ", peer))
                    .findFirst();
            if (problem.isPresent()) {
                lines.add(format("%-16s %s", name, problem.get()));
                continue;
            }
            for (int figure = 0; figure < our.get(0).figures().size(); figure++) {
                lines.add(row(name, median(our, figure), median(peer, figure)) + spread(our, peer, figure));
            }
            ratios.put(name, median(our, 0).value() / median(peer, 0).value());
        }
        Workload.SETS.forEach((set, workloads) -> {
            List<Double> ofSet = workloads.stream()
                    .flatMap(workload -> Stream.ofNullable(ratios.get(workload.name())))
                    .toList();
            ofSet.stream()
                    .mapToDouble(Math::log)
                    .average()
                    .ifPresent(mean -> lines.add(format(
                            "Geometric mean over %d of the %d %s workloads: %.2f",
                            ofSet.size(), workloads.size(), set, Math.exp(mean))));
        });
        return lines;
    }

    private static List<Outcome> runs(List<Outcome> all, String workload) {
        return all.stream()
                .filter(outcome -> outcome.workload().equals(workload))
                .toList();
    }

    private static Stream<String> problems(String server, List<Outcome> runs) {
        return runs.stream().flatMap(run -> Stream.ofNullable(run.problem())).map(server::concat);
    }

    /** The figure of the run with the middle value, or the lower of two. */
    private static Figure median(List<Outcome> runs, int figure) {
        return runs.stream()
                .map(run -> run.figures().get(figure))
                .sorted(Comparator.comparingDouble(Figure::value))
                .toList()
                .get((runs.size() - 1) / 2);
    }

    private static String spread(List<Outcome> our, List<Outcome> peer, int figure) {
        DoubleSummaryStatistics ratios = IntStream.range(0, Math.min(our.size(), peer.size()))
                .mapToDouble(run -> our.get(run).figures().get(figure).value()
                        / peer.get(run).figures().get(figure).value())
                .summaryStatistics();
        return ratios.getCount() < 2 ? "" : format("  %.2f to %.2f", ratios.getMin(), ratios.getMax());
    }

    private static String row(String workload, Figure our, Figure peer) {
        String ratio = peer.value() == 0 ? "" : format("%.2f", our.value() / peer.value());
        return format(
                        COMPARISON_ROW,
                        workload,
                        our.unit(),
                        number(our.value()),
                        number(peer.value()),
                        ratio,
                        p99(our),
                        p99(peer))
                .strip();
    }

    private static String latency(Figure figure) {
        Figure.Latency latency = figure.latency();
        return latency == null
                ? ""
                : format(
                        "p50 %.2f ms  p99 %.2f ms  max %.1f ms",
                        latency.p50Millis(), latency.p99Millis(), latency.maxMillis());
    }

    private static String p99(Figure figure) {
        Figure.Latency latency = figure.latency();
        return latency == null ? "" : format("%.2f", latency.p99Millis());
    }

    private static String number(double value) {
        return value >= 100 || value == Math.rint(value) ? format("%,.0f", value) : format("%.2f", value);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is Error Prone's own, and no dependency of this module.
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
