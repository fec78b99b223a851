package org.ostraca.server.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.ostraca.server.Main;

/** An Ostraca process that a test can kill and start again. */
public final class ServerProcess implements AutoCloseable {
    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** Below the range from which the system gives out ports by itself. Two JVMs of tests that run at once keep apart. */
    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(20_000 + Integer.getInteger("fork", 0) % 2 * 3_000 + new Random().nextInt(2_000));

    private final Path readyFile;
    private final Path log;
    private final List<String> arguments;
    private final Map<String, String> environment = new HashMap<>();
    private List<String> launcher = java(Main.class);
    private volatile Process process;

    public ServerProcess(Path folder, String name, String... arguments) {
        readyFile = folder.resolve(name + ".ready");
        log = folder.resolve(name + ".log");
        this.arguments = new ArrayList<>(List.of(arguments));
    }

    /** The command that runs a class on this test's class path. */
    public static List<String> java(Class<?> main, String... options) {
        List<String> command = new ArrayList<>(List.of(JAVA));
        command.addAll(List.of(Checkout.LEAN_JVM.split(" ")));
        command.addAll(List.of(options));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        return command;
    }

    /** The first of three free ports in a row. */
    public static int freePorts() {
        return freePorts(3);
    }

    public static int freePorts(int count) {
        while (true) {
            int first = NEXT_PORT.getAndAdd(count);
            if (IntStream.range(first, first + count).allMatch(ServerProcess::isFree)) {
                return first;
            }
        }
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }

    public ServerProcess with(String variable, String value) {
        environment.put(variable, value);
        return this;
    }

    /** Gives one of its options another value, from its next start on. */
    public void change(String option, String value) {
        arguments.replaceAll(argument -> argument.startsWith(option + "=") ? option + "=" + value : argument);
    }

    /** Replaces what comes before the arguments, which is otherwise Java with this test's class path. */
    public ServerProcess through(List<String> command) {
        launcher = command;
        return this;
    }

    public ServerProcess start() {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().putAll(environment);
        builder.environment().put("OSTRACA_READY_FILE", readyFile.toString());
        try {
            Files.deleteIfExists(readyFile);
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    public ServerProcess awaitReady() {
        try {
            Awaitility.await()
                    .atMost(Duration.ofSeconds(90))
                    .until(() -> Files.exists(readyFile) || !process.isAlive());
        } catch (ConditionTimeoutException e) {
            throw new AssertionError("It did not get ready:\n" + output(), e);
        }
        assertThat(process.isAlive()).as(this::output).isTrue();
        return this;
    }

    public Path readyFile() {
        return readyFile;
    }

    public int awaitExit() {
        return process.onExit().orTimeout(60, TimeUnit.SECONDS).join().exitValue();
    }

    public String output() {
        try {
            return Files.readString(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Empty unless it is running. */
    public Optional<Long> pid() {
        return Optional.ofNullable(process).filter(Process::isAlive).map(Process::pid);
    }

    /** Sends a signal that Java cannot, such as STOP or CONT. */
    public void signal(String name) {
        Checkout.Result result =
                Checkout.run(log.getParent(), Map.of(), "sh", "-c", "kill -" + name + " " + process.pid());
        assertThat(result.status()).as(result.output()).isZero();
    }

    /** Sends SIGTERM and waits. */
    public void stop() {
        process.destroy();
        awaitExit();
    }

    /** Sends SIGKILL to all of them before waiting for any. */
    public static void killAll(Collection<ServerProcess> processes) {
        List<ServerProcess> started =
                processes.stream().filter(server -> server.process != null).toList();
        started.forEach(server -> server.process.destroyForcibly());
        started.forEach(ServerProcess::awaitExit);
    }

    @Override
    public void close() {
        killAll(List.of(this));
    }
}
