package org.ostraca.server.scale;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.ostraca.server.harness.ServerProcess;

/** What processes have used so far, and hold now, as Linux's {@code /proc} has it. */
record Usage(long cpuMillis, long compilerMillis, long threads, long residentMegabytes) {
    /** Linux reports times in hundredths of a second, whatever its timer's rate. */
    private static final long MILLIS_PER_TICK = 10;

    private static final int USER_TICKS = 11;
    private static final int SYSTEM_TICKS = 12;

    static Usage of(List<ServerProcess> processes) {
        long cpu = 0;
        long compiler = 0;
        long threads = 0;
        long kilobytes = 0;
        for (ServerProcess process : processes) {
            Path home = Path.of(
                    "/proc",
                    process.pid()
                            .orElseThrow(() -> new IllegalStateException(process.output()))
                            .toString());
            cpu += millis(read(home.resolve("stat")));
            kilobytes += Long.parseLong(read(home.resolve("status")).replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
            for (File thread : requireNonNull(home.resolve("task").toFile().listFiles())) {
                threads++;
                compiler += compilerMillis(thread.toPath());
            }
        }
        return new Usage(cpu, compiler, threads, kilobytes >> 10);
    }

    /** The CPU time since then, less that of the JIT compiler, which a process that has run for hours no longer needs. */
    long workSince(Usage earlier) {
        return cpuMillis - compilerMillis - (earlier.cpuMillis - earlier.compilerMillis);
    }

    private static long compilerMillis(Path thread) {
        try {
            String stat = Files.readString(thread.resolve("stat"));
            return stat.contains(" CompilerThre") ? millis(stat) : 0;
        } catch (IOException ended) {
            return 0;
        }
    }

    private static long millis(String stat) {
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return (Long.parseLong(fields[USER_TICKS]) + Long.parseLong(fields[SYSTEM_TICKS])) * MILLIS_PER_TICK;
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
