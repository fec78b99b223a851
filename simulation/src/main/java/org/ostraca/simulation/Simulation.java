package org.ostraca.simulation;

import static org.ostraca.base.bson.Doc.doc;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.simulation.checker.Op;
import org.ostraca.simulation.client.SimulatedDriver;
import org.ostraca.simulation.kernel.Chance;
import org.ostraca.simulation.kernel.Fault;
import org.ostraca.simulation.kernel.Scheduler;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.simulation.kernel.Trace;
import org.ostraca.simulation.network.Machine;
import org.ostraca.simulation.replica.Checkpoints;
import org.ostraca.simulation.workload.History;
import org.ostraca.simulation.workload.Mover;
import org.ostraca.simulation.workload.Session;
import org.ostraca.simulation.workload.Workload;
import org.ostraca.storage.engine.Engine;

/** One run: it starts a cluster, works on it under faults, lets it recover, and checks all that the clients saw. */
public final class Simulation {
    /** Longer than an idle replica takes to find damage in its log. */
    private static final Duration RECOVERY = Duration.ofMinutes(11);

    private static final long POLL_MILLIS = 500;

    private final Scheduler scheduler;
    private final Plan plan;
    private final SimulatedCluster cluster;
    private final SimulatedEnv env;
    private final SimulatedDriver driver;
    private final Session operator;
    private final List<Workload> workloads = new ArrayList<>();
    private boolean faulty = true;
    private boolean working = true;

    private Simulation(Scheduler scheduler, Checkpoints checkpoints) {
        this.scheduler = scheduler;
        plan = Plan.choose(scheduler.chance());
        cluster = new SimulatedCluster(scheduler, plan, checkpoints);
        env = cluster.newProcess("clients");
        driver = new SimulatedDriver(
                cluster.network,
                cluster.network.add(new Machine(env)),
                cluster.routers.stream().map(router -> router.machine).toList(),
                plan.hasteMillis(),
                plan.pace());
        operator = driver.patient();
    }

    /** The consumer, if there is one, is given the trace a line at a time. */
    public static Result run(long seed, @Nullable Consumer<String> out) {
        ServerLog.install();
        Scheduler scheduler = new Scheduler(new Chance(seed), new Trace(out));
        try (Checkpoints checkpoints = new Checkpoints()) {
            Simulation simulation = new Simulation(scheduler, checkpoints);
            scheduler.run(simulation.env, simulation::main);

            return simulation.result();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void main() {
        try {
            env.trace().remark(plan::toString);
            setUp();
            exercise();
            for (Workload workload : workloads) {
                workload.check().forEach(anomaly -> env.trace()
                        .anomaly(workload.getClass().getSimpleName() + ": " + anomaly));
            }
            audit();
        } catch (RuntimeException | AssertionError e) {
            env.trace().anomaly("The run broke off", e);
        }
    }

    private void setUp() {
        cluster.servers().forEach(Server::start);
        await("the routers to start", () -> cluster.routers.stream().allMatch(router -> router.machine.isListening()));
        operator.run(
                "admin",
                doc().add(
                                "setClusterParameter",
                                doc().add(Setting.NODE_GRACE_SECONDS.parameter(), plan.nodeGraceSeconds())));
        plan.workloads().forEach(kind -> workloads.add(kind.setUp(driver)));
        if (plan.faults().containsKey(Fault.FULL_DISK)) {
            driver.expect(ErrorCode.OUT_OF_DISK_SPACE);
        }
        if (plan.littleMemory()) {
            driver.expect(ErrorCode.EXCEEDED_MEMORY_LIMIT);
        }
    }

    private void exercise() {
        List<CompletableFuture<Void>> clients = new ArrayList<>();
        workloads.forEach(workload -> workload.clients().forEach(client -> clients.add(repeat(client, () -> working))));
        List<CompletableFuture<Void>> meddlers = new ArrayList<>();
        if (!plan.moves().isEmpty()) {
            Mover mover = new Mover(
                    driver, workloads, plan.moves(), command -> env.trace().reached(command.getFirstKey()));
            meddlers.add(repeat(
                    () -> {
                        mover.run();
                        env.sleep(env.random().nextInt(2 * plan.movePauseMillis()));
                    },
                    () -> faulty));
        }
        plan.faults().forEach(env.chance()::allow);
        List<Fault> inflicted = plan.faults().keySet().stream()
                .filter(fault -> !fault.isBrief())
                .toList();
        for (int i = 0; i < plan.nemeses() && !inflicted.isEmpty(); i++) {
            Nemesis nemesis = new Nemesis(cluster, env, driver.patient());
            meddlers.add(repeat(
                    () -> {
                        env.sleep(env.random().nextInt(2 * plan.faultPauseMillis()));
                        if (faulty) {
                            nemesis.inflict(env.chance().pick(inflicted));
                        }
                    },
                    () -> faulty));
        }
        env.sleep(TimeUnit.SECONDS.toMillis(plan.seconds()));
        env.trace().event("The faults end");
        faulty = false;
        env.chance().endFaults();
        List<History<?>> histories = workloads.stream()
                .flatMap(workload -> workload.histories().stream())
                .toList();
        for (History<?> history : histories) {
            int before = history.count(Op.Outcome.OK);
            await(history.name() + " to succeed again", () -> history.count(Op.Outcome.OK) > before);
        }
        working = false;
        await("the clients to end", () -> clients.stream().allMatch(CompletableFuture::isDone));
        await("the last move and fault to end", () -> meddlers.stream().allMatch(CompletableFuture::isDone));
        await("all locks and jobs to go", this::isAtRest);
    }

    private CompletableFuture<Void> repeat(Runnable step, BooleanSupplier goesOn) {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        env.newThread("client").execute(() -> {
            try {
                while (goesOn.getAsBoolean()) {
                    step.run();
                }
            } finally {
                ended.complete(null);
            }
        });
        return ended;
    }

    private boolean isAtRest() {
        return cluster.routers.stream().allMatch(router -> router.machine.isListening())
                && cluster.groups.names().stream().allMatch(group -> cluster.groups.wholeSize(group) > 0)
                && env.await(cluster.routers.get(0).view().countTransactions()).stream()
                        .allMatch(count -> count.open() + count.prepared() == 0)
                && env.await(cluster.routers.get(0).view().jobs()).jobs().isEmpty();
    }

    private void audit() {
        Map<String, List<Engine>> stores = new TreeMap<>();
        await("the replicas to apply the same", () -> {
            stores.clear();
            if (!isAtRest()) {
                return false;
            }
            cluster.groups.names().stream()
                    .filter(group -> !group.equals(ReplicaGroup.CATALOG))
                    .forEach(shard -> stores.put(shard, cluster.groups.settledStores(shard)));
            return stores.values().stream().noneMatch(List::isEmpty);
        });
        StoreAudit audit = new StoreAudit(env);
        stores.forEach(audit::addShard);
        audit.finish();
    }

    private void await(String what, BooleanSupplier condition) {
        Backoff patience = new Backoff(env, RECOVERY);
        String trouble = "";
        while (!patience.exhausted()) {
            try {
                if (condition.getAsBoolean()) {
                    return;
                }
            } catch (OstracaException e) {
                if (!driver.explains(e)) {
                    throw e;
                }
                trouble = e.getMessage();
            }
            env.sleep(env.random().nextInt((int) POLL_MILLIS));
        }
        throw new AssertionError("It waited in vain for " + what + ". " + trouble);
    }

    private Result result() {
        Map<Op.Outcome, Long> operations = new EnumMap<>(Op.Outcome.class);
        workloads.forEach(workload -> workload.histories().forEach(history -> {
            for (Op.Outcome outcome : Op.Outcome.values()) {
                operations.merge(outcome, (long) history.count(outcome), Long::sum);
            }
        }));
        Trace trace = scheduler.trace();
        return new Result(
                1,
                operations,
                scheduler.chance().struck(),
                trace.reached(),
                scheduler.now(),
                trace.anomalies().isEmpty() ? 0 : 1,
                trace.anomalies(),
                trace.hash());
    }
}
