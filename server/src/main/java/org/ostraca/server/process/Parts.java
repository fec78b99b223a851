package org.ostraca.server.process;

import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.ostraca.link.EventLoops;
import org.ostraca.storage.engine.StoreFiles;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a process has started, to be stopped in the opposite order. Stopping may come at any point of the start. */
public final class Parts implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Parts.class);

    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final Duration busyWait;
    private volatile boolean closed;

    /** Of a process whose event loops never poll. */
    public Parts() {
        this(Duration.ZERO);
    }

    public Parts(Duration busyWait) {
        this.busyWait = busyWait;
    }

    public synchronized <T extends AutoCloseable> T add(T part) {
        started.push(part);
        if (closed) {
            close();
            throw new IllegalStateException("The process is stopping");
        }
        return part;
    }

    public synchronized <T> Optional<T> find(Class<T> type) {
        return started.stream().filter(type::isInstance).map(type::cast).findFirst();
    }

    public Path temporaryFolder() throws IOException {
        Path folder = Files.createTempDirectory("ostraca-");
        add(() -> StoreFiles.deleteTree(folder));
        return folder;
    }

    /** Half the cores read sockets. The writers, the log and the scans need the rest. */
    public EventLoopGroup eventLoops() {
        int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        EventLoopGroup loops = EventLoops.start(threads, busyWait);
        add(() -> loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly());
        return loops;
    }

    public boolean isClosed() {
        return closed;
    }

    @Override
    public synchronized void close() {
        closed = true;
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (Exception e) {
                LOG.warn("A part of the process did not stop cleanly", e);
            }
        }
    }
}
