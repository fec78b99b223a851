package org.ostraca.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ostraca.bench.measure.Figure;

class ReportTest {
    @Test
    void theMeanHasOnlySpeedWorkloadsThatBothServersRan() {
        Outcome refused = new Outcome("transaction", List.of(), "refused: no");
        List<String> lines = Report.compare(
                saved(rate("bulk-load", 8000), rate("insert-1", 50), refused, rate("job-queue", 9)),
                saved(rate("insert-1", 100), rate("bulk-load", 1000), rate("transaction", 5), rate("job-queue", 1)));
        assertThat(lines.stream().skip(1).map(line -> line.replaceAll(" +", " ")))
                .containsExactly(
                        "bulk-load ops/s 8,000 1,000 8.00 2.00 2.00",
                        "insert-1 ops/s 50 100 0.50 2.00 2.00",
                        "transaction Ostraca: refused: no",
                        "job-queue ops/s 9 1 9.00 2.00 2.00",
                        "Geometric mean over 2 of the 9 speed workloads: 2.00");
    }

    @Test
    void severalRunsGiveTheirMediansAndTheSpreadOfTheirRatios() {
        List<String> lines = Report.compare(
                saved(rate("text", 900), rate("text", 100), rate("text", 300)),
                saved(rate("text", 100), rate("text", 200), rate("text", 100)));
        assertThat(lines.stream().skip(1).map(line -> line.replaceAll(" +", " ")))
                .containsExactly(
                        "text ops/s 300 100 3.00 2.00 2.00 0.50 to 9.00",
                        "Geometric mean over 1 of the 26 shop workloads: 3.00");
    }

    private static Outcome rate(String workload, double value) {
        return new Outcome(workload, List.of(new Figure("ops/s", value, new Figure.Latency(1, 2, 3))), null);
    }

    private static List<Outcome> saved(Outcome... outcomes) {
        return Stream.of(outcomes).map(Outcome::toJson).map(Outcome::fromJson).toList();
    }
}
