package org.ostraca.router;

import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.router.command.Activity;
import org.ostraca.router.command.Dispatcher;
import org.ostraca.router.command.RunningCommands;
import org.ostraca.router.command.Services;
import org.ostraca.router.command.SessionTransactions;
import org.ostraca.router.command.Sessions;
import org.ostraca.router.diagnosis.History;
import org.ostraca.router.diagnosis.OperationStages;
import org.ostraca.router.diagnosis.RouterAnswers;
import org.ostraca.router.handler.CommandTable;
import org.ostraca.router.insight.ConfigCollections;
import org.ostraca.router.insight.SourceStages;
import org.ostraca.router.read.ClientCursors;
import org.ostraca.router.read.Reads;
import org.ostraca.router.read.ShardCursors;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Routers;
import org.ostraca.router.security.Security;
import org.ostraca.router.shape.QueryStats;
import org.ostraca.wire.ClientPort;
import org.ostraca.wire.CommandHandler;
import org.ostraca.wire.WireServer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A router, from reaching the cluster to closing its port. */
public final class Router implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);
    private static final int MERGE_THREADS = 128;
    private static final Duration START_PATIENCE = Duration.ofSeconds(20);

    /** How long a router that is stopping lets commands run. */
    private static final long STOP_MILLIS = 10_000;

    /** With no command for this long, the drivers have noticed that it is stopping. */
    private static final long QUIET_MILLIS = 300;

    private static final long POLL_MILLIS = 10;

    private final Env env;
    private final Cluster cluster;
    private final WorkerPool pool;
    private final Services services;
    private final Dispatcher dispatcher;
    private final SerialThread chores;

    /** With {@code authenticates}, a client must log in and have the privileges for what it does. Reads that may go to any of several replicas prefer those in the zone. */
    public Router(ProcessContext process, boolean authenticates, String zone) {
        env = process.env();
        pool = new WorkerPool(env, "merge", MERGE_THREADS);
        cluster = new Cluster(process, zone);
        ShardCursors shardCursors = new ShardCursors(cluster);
        QueryStats queryStats = new QueryStats(env);
        ClientCursors clientCursors = new ClientCursors(env, process.memory().queries(), queryStats);
        RunningCommands running = new RunningCommands(env);
        Reads reads = new Reads(
                cluster,
                pool,
                shardCursors,
                new ConfigCollections(cluster),
                new SourceStages(
                        cluster,
                        (stage, spec, namespace, asker) ->
                                OperationStages.read(stage, spec, namespace, running.find(asker))));
        services = new Services(
                CommandTable.COMMANDS,
                cluster,
                pool,
                reads,
                clientCursors,
                new SessionTransactions(cluster),
                running,
                new Activity(env),
                new Security(cluster, authenticates),
                new Sessions(env),
                queryStats,
                new Routers(cluster));
        History history = new History(env, services.activity());
        RouterAnswers.give(services, history);
        dispatcher = new Dispatcher(services);
        chores = env.newThread("router-chores");
        chores.every(Duration.ofMinutes(1), () -> {
            clientCursors.killIdle();
            shardCursors.keepAlive();
            services.transactions().forgetOld();
            services.sessions().forgetOld();
        });
        chores.every(Duration.ofSeconds(1), history::tick);
        chores.every(Duration.ofSeconds(1), () -> reads.snapshots()
                .keep(Stream.concat(running.snapshots(), clientCursors.snapshots())));
    }

    /** Blocks until the catalog answers, however long that takes, and then gives each shard a while to answer too. */
    public Topology awaitCluster() {
        Topology topology = cluster.awaitTopology();
        List<CompletableFuture<Boolean>> answers = topology.shards().stream()
                .map(shard -> reach(shard.name()).handle((sizes, failure) -> {
                    if (failure != null) {
                        LOG.warn(
                                "Starting without {}: {}",
                                shard.name(),
                                OstracaException.from(failure).getMessage());
                    }
                    return failure == null;
                }))
                .toList();
        env.await(Futures.all(answers));
        return topology;
    }

    public Services services() {
        return services;
    }

    /** What a port hands its clients' commands to. */
    public CommandHandler commands() {
        return dispatcher;
    }

    public Security security() {
        return services.security();
    }

    /** A shard whose replicas are still being started looks like one that is down, and is refused as quickly. */
    private CompletableFuture<ReadRequest.Sizes> reach(String shard) {
        return new Backoff(env, START_PATIENCE)
                .retry(() -> cluster.ask(shard, new ReadRequest.Measure(List.of())), error -> true);
    }

    /** Opens the clients' port. The caller closes what this returns. */
    public WireServer listen(EventLoopGroup loops, ClientPort port) throws IOException {
        WireServer server = WireServer.bind(loops, port, cluster.memory(), dispatcher);
        services.activity().listeningOn(server);
        services.routers().rename("localhost:" + server.port());
        return server;
    }

    /** Lets operators see and stop its clients' work through the other routers, and theirs through it. Its port must be open. */
    public void joinRouters(String name) {
        services.routers().join(name);
    }

    /** Tells drivers to go elsewhere, and blocks until their commands have ended. Its port must still be open. */
    public void prepareToStop() {
        services.activity().stopping().complete(null);
        Deadline stopping = new Deadline(env, 0);
        Deadline quiet = new Deadline(env, 0);
        while (quiet.elapsedMillis() < QUIET_MILLIS && stopping.elapsedMillis() < STOP_MILLIS) {
            if (!services.running().isIdle()) {
                quiet.restart(0);
            }
            env.sleep(POLL_MILLIS);
        }
    }

    @Override
    public void close() {
        services.routers().close();
        chores.stop();
        pool.close();
    }
}
