package org.ostraca.replication.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.RaftPort;
import org.ostraca.replication.Replica;
import org.ostraca.replication.ReplicationHost;
import org.ostraca.replication.ReplicationOptions;
import org.ostraca.replication.Surroundings;
import org.ostraca.replication.lease.ListState;

/** A host with one group, which can be stopped and started again. */
final class TestNode implements Surroundings, AutoCloseable {
    static final String GROUP = "shard-1";
    static final long CEILING_LEAD = 1_000;
    static final long CHECKPOINT_BYTES = 16 * 1024;

    final ReplicationOptions options;
    /** The nodes that have moved, by id. */
    final Map<String, String> addresses = new ConcurrentHashMap<>();

    ListState state = new ListState();
    ReplicationHost host;

    TestNode(String id, Path directory, InetSocketAddress address, boolean durable) {
        options = new ReplicationOptions(
                id,
                directory,
                address == null ? null : new RaftPort(address, null),
                durable,
                CEILING_LEAD,
                CHECKPOINT_BYTES,
                100_000);
    }

    static TestNode networked(String id, Path parent) throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return new TestNode(id, parent.resolve(id), new InetSocketAddress("127.0.0.1", probe.getLocalPort()), true);
        }
    }

    Peer peer() {
        InetSocketAddress address =
                options.port() == null ? null : options.port().address();
        return new Peer(options.nodeId(), address == null ? "" : "127.0.0.1:" + address.getPort());
    }

    void start() {
        host = RatisHost.start(options, group -> state, this);
        try {
            GroupFiles.groups(options.directory(), List.of(GROUP)).forEach(host::open);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Starts as after a crash that lost the whole state. */
    void startEmpty() {
        state = new ListState();
        start();
    }

    @Override
    public String addressOf(String nodeId) {
        return addresses.get(nodeId);
    }

    @Override
    public boolean clientsAreBusy() {
        return true;
    }

    Replica replica() {
        return host.replica(GROUP);
    }

    Path groupDirectory() throws IOException {
        return Directories.list(options.directory(), "[0-9a-f-]{36}").get(0);
    }

    List<Path> segments() throws IOException {
        return Directories.list(groupDirectory().resolve("current"), "log_.*");
    }

    Path hardStateFile() {
        return new GroupFiles(options.directory(), GROUP).hardStateFile();
    }

    /** Makes a closed node's files say that nothing after this entry was acknowledged. */
    void recordSynced(long index) throws IOException {
        Files.write(
                hardStateFile(), HardState.read(hardStateFile()).syncedTo(index).toBytes());
    }

    boolean hasPurged() throws IOException {
        return Directories.list(groupDirectory().resolve("current"), "log_(0-.*|inprogress_0)")
                .isEmpty();
    }

    void write(String entry) {
        state.awaitLeadership().propose(entry.getBytes(UTF_8), 1).join();
    }

    /** Writes until the start of the log is gone. */
    void writeUntilPurged() throws IOException {
        state.awaitLeadership();
        for (int i = 0; !hasPurged(); i++) {
            write(i + "x".repeat(200));
        }
    }

    @Override
    public void close() {
        if (host != null) {
            host.close();
            host = null;
        }
    }
}
