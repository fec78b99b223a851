package org.ostraca.replication.ratis;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** A port that passes each new connection on to another. Like a changed DNS record, it leaves open ones as they are. */
final class Switchboard implements AutoCloseable {
    final AtomicInteger calls = new AtomicInteger();
    volatile InetSocketAddress target;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

    Switchboard(InetSocketAddress target) throws IOException {
        this.target = target;
        inBackground(() -> {
            while (!listener.isClosed()) {
                Socket caller = listener.accept();
                calls.incrementAndGet();
                inBackground(() -> connect(caller));
            }
            return null;
        });
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    private Long connect(Socket caller) throws IOException {
        try (caller;
                Socket called = new Socket(target.getAddress(), target.getPort())) {
            inBackground(() -> {
                try (called) {
                    return caller.getInputStream().transferTo(called.getOutputStream());
                }
            });
            return called.getInputStream().transferTo(caller.getOutputStream());
        }
    }

    private static void inBackground(Callable<?> work) {
        GroupThreads.named("switchboard").newThread(new FutureTask<>(work)).start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
