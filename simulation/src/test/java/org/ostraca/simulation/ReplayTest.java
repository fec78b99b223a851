package org.ostraca.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ReplayTest {
    private static final int SEEDS = 5;

    /** Another JVM has other identity hashes, and orders its immutable sets otherwise. */
    @Test
    void aSeedGivesTheSameTraceInAnotherProcess() throws Exception {
        Process other = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ReplayTest.class.getName())
                .redirectErrorStream(true)
                .start();
        try {
            List<String> own = hashes();

            assertThat(own).doesNotHaveDuplicates();
            assertThat(other.inputReader().lines()).endsWith(own.toArray(String[]::new));
        } finally {
            other.destroyForcibly();
        }
    }

    @Test
    void printingTheTraceChangesNothing() {
        List<String> lines = new ArrayList<>();

        assertThat(Simulation.run(3, lines::add).hash())
                .isEqualTo(Simulation.run(3, null).hash());
        assertThat(lines).anyMatch(line -> line.contains("FAULT"));
    }

    private static List<String> hashes() {
        return LongStream.rangeClosed(101, 100 + SEEDS)
                .mapToObj(seed -> Long.toHexString(Simulation.run(seed, null).hash()))
                .toList();
    }

    public static void main(String[] arguments) {
        hashes().forEach(System.out::println);
    }
}
