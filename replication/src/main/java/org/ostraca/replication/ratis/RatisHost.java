package org.ostraca.replication.ratis;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.Replica;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.Replication;
import org.ostraca.replication.ReplicationHost;
import org.ostraca.replication.ReplicationOptions;
import org.ostraca.replication.Surroundings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One Ratis server and the replicas on it. */
public final class RatisHost implements ReplicationHost {
    private static final Logger LOG = LoggerFactory.getLogger(RatisHost.class);

    /** A leader's thread can still be reading its log when Ratis closes it, and then ends with an exception. */
    private static final ThreadGroup THREADS = new ThreadGroup("ratis") {
        @Override
        public void uncaughtException(Thread thread, Throwable failure) {
            LOG.warn("The thread {} has ended", thread.getName(), failure);
        }
    };

    private final ReplicationOptions options;
    private final Function<String, ReplicatedState> states;
    private final Map<RaftGroupId, RatisReplica> machines = new ConcurrentHashMap<>();
    private final Map<String, RatisReplica> replicas = new ConcurrentHashMap<>();
    private final RaftServer server;
    private final Redialer redialer;
    private final ScheduledExecutorService watch =
            Executors.newSingleThreadScheduledExecutor(GroupThreads.named("raft-watch"));
    private boolean closed;

    private RatisHost(ReplicationOptions options, Function<String, ReplicatedState> states, Surroundings surroundings)
            throws IOException {
        this.options = options;
        this.states = states;
        Path directory = options.directory().toAbsolutePath();
        RaftProperties properties = RatisSettings.of(options);
        // Ratis would reopen the groups that it finds without their first members, so it is shown none at first.
        RaftServerConfigKeys.setStorageDir(
                properties, List.of(directory.resolve("none").toFile()));
        this.server = RaftServer.newBuilder()
                .setServerId(RaftPeerId.valueOf(options.nodeId()))
                .setProperties(properties)
                .setParameters(RatisSettings.parameters(
                        options,
                        new AddresseeCheck(options.nodeId(), this::termOf),
                        new PairVotes(this::isPair),
                        surroundings))
                .setStateMachineRegistry(machines::get)
                .setThreadGroup(THREADS)
                .build();
        RaftServerConfigKeys.setStorageDir(server.getProperties(), List.of(directory.toFile()));
        if (options.port() != null) {
            RatisInternals.dialById(server.getServerRpc(), surroundings);
        }
        this.redialer = new Redialer(server);
        watch.scheduleWithFixedDelay(this::watch, 1, 1, TimeUnit.SECONDS);
    }

    private long termOf(RaftGroupId group) {
        RatisReplica replica = machines.get(group);
        return replica == null ? 0 : replica.term();
    }

    private boolean isPair(RaftGroupId group) {
        RatisReplica replica = machines.get(group);
        return replica != null && !replica.leaderlessPair().isEmpty();
    }

    private void watch() {
        replicas.forEach((group, replica) -> {
            try {
                replica.tick();
                replica.unheardPeers().forEach(redialer::check);
            } catch (RuntimeException e) {
                LOG.debug("{} is changing its role or closing", group, e);
            }
        });
    }

    public static Replication replication(ReplicationOptions options) {
        return new Replication() {
            @Override
            public boolean isNetworked() {
                return options.port() != null;
            }

            @Override
            public ReplicationHost start(Function<String, ReplicatedState> states, Surroundings surroundings) {
                return RatisHost.start(options, states, surroundings);
            }
        };
    }

    /**
     * Starts the server, with no replica open.
     *
     * @param states makes the state of a group, given its name; called each time that its replica is opened, on the
     *     thread that opens it
     * @throws UncheckedIOException if the port is in use
     */
    static ReplicationHost start(
            ReplicationOptions options, Function<String, ReplicatedState> states, Surroundings surroundings) {
        try {
            Files.createDirectories(options.directory());
            RatisHost host = new RatisHost(options, states, surroundings);
            try {
                host.listen();
            } catch (IOException | RuntimeException e) {
                host.close();
                throw e;
            }
            return host;
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private static void checkHostable(GroupDescriptor group, ReplicationOptions options) {
        if (!group.nodeId().equals(options.nodeId())) {
            throw new IllegalStateException("The log of " + group.name() + " in " + options.directory()
                    + " belongs to node " + group.nodeId() + ", not to " + options.nodeId());
        }
        if (group.shared() && options.port() == null) {
            throw new IllegalStateException(
                    group.name() + " has replicas on other nodes, so it needs a node with a Raft port");
        }
    }

    private void listen() throws IOException {
        if (options.port() != null) {
            keepRatisFromExiting();
        }
        try {
            server.start();
        } catch (ExitUtils.ExitException e) {
            BindException failure = new BindException(
                    "Cannot listen on " + requireNonNull(options.port()).address() + ": " + rootMessage(e));
            failure.initCause(e);
            throw failure;
        }
    }

    /** Ratis exits when it cannot bind, and turning that off installs a handler for the whole process's exceptions. */
    private static synchronized void keepRatisFromExiting() {
        Thread.UncaughtExceptionHandler handler = Thread.getDefaultUncaughtExceptionHandler();
        ExitUtils.disableSystemExit();
        Thread.setDefaultUncaughtExceptionHandler(handler);
    }

    @Override
    public synchronized Replica host(String group, List<Peer> peers) {
        GroupFiles files = new GroupFiles(options.directory(), group);
        if (!closed && !files.exists()) {
            GroupDescriptor descriptor = GroupDescriptor.create(group, options.nodeId(), peers);
            checkHostable(descriptor, options);
            try {
                files.create(descriptor);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot create the log of " + group + ": " + e.getMessage(), e);
            }
        }
        return open(group);
    }

    @Override
    public synchronized Replica open(String group) {
        if (closed) {
            throw new IllegalStateException("Cannot host " + group + " on a closed node");
        }
        Replica existing = replicas.get(group);
        if (existing != null) {
            return existing;
        }
        GroupFiles files = new GroupFiles(options.directory(), group);
        try {
            checkHostable(files.descriptor(), options);
            ReplicatedState state = states.apply(group);
            GroupDescriptor descriptor = files.recover(state.position());
            return add(descriptor, new RatisReplica(server, options, descriptor, files.hardStateFile(), state));
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private Replica add(GroupDescriptor descriptor, RatisReplica replica) {
        machines.put(descriptor.groupId(), replica);
        RaftGroup group = RaftGroup.valueOf(descriptor.groupId(), RaftMember.toRaft(descriptor.firstPeers()));
        try {
            server.groupManagementAsync(
                            GroupManagementRequest.newAdd(ClientId.randomId(), server.getId(), 0, group, false))
                    .join();
        } catch (CompletionException e) {
            replica.shutDown();
            throw new UncheckedIOException(
                    "Cannot open the log of " + descriptor.name() + " in " + options.directory() + ": "
                            + rootMessage(e),
                    new IOException(e.getCause()));
        }
        replica.started();
        replicas.put(descriptor.name(), replica);
        return replica;
    }

    @Override
    public synchronized void release(String group) {
        RatisReplica replica = replicas.remove(group);
        if (replica != null) {
            RaftGroupId id = GroupDescriptor.idOf(group);
            replica.shutDown();
            server.groupManagementAsync(
                            GroupManagementRequest.newRemove(ClientId.randomId(), server.getId(), 0, id, false, false))
                    .join();
            machines.remove(id);
        }
    }

    private static String rootMessage(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause == null ? String.valueOf(failure.getMessage()) : rootMessage(cause);
    }

    @Override
    public @Nullable Replica replica(String group) {
        return replicas.get(group);
    }

    @Override
    public synchronized void close() {
        closed = true;
        GroupThreads.finish(watch);
        redialer.close();
        try {
            server.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            replicas.values().forEach(RatisReplica::shutDown);
        }
    }
}
