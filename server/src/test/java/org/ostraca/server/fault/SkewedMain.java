package org.ostraca.server.fault;

import com.hazelcast.internal.util.Clock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.server.Main;
import org.ostraca.server.harness.ServerProcess;

/** Runs Ostraca with a wall clock that is off by the milliseconds in a file, and ends it when the test is gone. */
public final class SkewedMain {
    private static final String FILE_PROPERTY = "skew.file";

    private static volatile long skewMillis;

    /** Hazelcast's failure detector goes by the wall clock, and takes another through a property. */
    public static final class HazelcastClock extends Clock.ClockImpl {
        @Override
        protected long currentTimeMillis() {
            return now();
        }
    }

    private SkewedMain() {}

    public static List<String> command(Path skewFile) {
        return ServerProcess.java(
                SkewedMain.class,
                "-D" + FILE_PROPERTY + "=" + skewFile,
                "-Dcom.hazelcast.clock.impl=" + HazelcastClock.class.getName());
    }

    public static void main(String[] arguments) {
        ProcessHandle.current().parent().orElseThrow().onExit().thenRun(() -> Runtime.getRuntime()
                .halt(1));
        Path file = Path.of(System.getProperty(FILE_PROPERTY));
        read(file);
        Executors.newSingleThreadScheduledExecutor()
                .scheduleWithFixedDelay(() -> read(file), 0, 200, TimeUnit.MILLISECONDS);
        SystemEnv.INSTANCE.replaceHostClock(SkewedMain::now);
        Main.main(arguments);
    }

    private static long now() {
        return System.currentTimeMillis() + skewMillis;
    }

    private static void read(Path file) {
        try {
            skewMillis = Long.parseLong(Files.readString(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
