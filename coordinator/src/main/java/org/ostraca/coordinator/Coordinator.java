package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.link.Done;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drives jobs for one term: those that routers ask for, and those that an earlier leader left unfinished. */
final class Coordinator implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Coordinator.class);
    private static final int MAX_RUNNING_JOBS = 32;
    private static final long RETRY_MILLIS = 200;

    /** The balancer leaves the line after this long, since all who came later wait behind it. */
    private static final long BALANCER_WAIT_MILLIS = 1_000;

    private final CatalogLeader catalogLeader;
    private final DdlPlanner planner;
    private final ReplicaPlacer placer;
    private final Balancer balancer;
    final GlobalIndexFollowers globalIndexes;
    final ProvisionalReaper provisionals;
    final FailedJobs failures;
    final Recoverer recoverer;
    private final Set<UUID> aborting = ConcurrentHashMap.newKeySet();
    private final NamespaceLocks locks = new NamespaceLocks();
    private final WorkerPool pool;
    private final Map<UUID, CompletableFuture<Outcome>> running = new ConcurrentHashMap<>();

    private Coordinator(CatalogLeader catalogLeader, ClusterPlan plan) {
        this.catalogLeader = catalogLeader;
        pool = new WorkerPool(catalogLeader.env, "coordinator", MAX_RUNNING_JOBS);
        planner = new DdlPlanner(catalogLeader);
        failures = new FailedJobs(catalogLeader.env);
        placer = new ReplicaPlacer(catalogLeader, plan);
        balancer = new Balancer(catalogLeader, this);
        globalIndexes = new GlobalIndexFollowers(catalogLeader, this);
        provisionals = new ProvisionalReaper(catalogLeader, this);
        recoverer = new Recoverer(catalogLeader, this, locks);
    }

    static Coordinator start(CatalogLeader catalogLeader, ClusterPlan plan) {
        Coordinator coordinator = new Coordinator(catalogLeader, plan);
        for (Job job : catalogLeader.catalog.jobs()) {
            if (catalogLeader.isInDoubt() && !Recoverer.outlasts(job)) {
                continue;
            }
            LOG.info("Resuming the job on {}", job.locks());
            catalogLeader.env.reached(RarePath.JOB_RESUMED);
            coordinator.schedule(
                    job.id(), job.locks(), job.work() instanceof Job.Publish, () -> coordinator.drive(job));
        }
        coordinator.recoverer.begin();
        coordinator.placer.start();
        coordinator.balancer.start();
        coordinator.provisionals.start();
        coordinator.globalIndexes.followAll();
        return coordinator;
    }

    CompletableFuture<Void> confirmLease() {
        return catalogLeader.confirmLease();
    }

    CompletableFuture<Outcome> run(UUID id, Ddl ddl) {
        return schedule(id, ddl.locks(), ddl.isLight(), () -> {
            Outcome earlier = catalogLeader.catalog.outcome(id);
            return earlier != null ? earlier : begin(id, ddl);
        });
    }

    /** Runs a job of the balancer's on its thread, unless the topology that it was planned for is past. */
    void runAlone(Topology planned, List<String> names, Supplier<Transition> first) {
        UUID id = catalogLeader.env.newUuid();
        try {
            boolean granted = catalogLeader.env.await(catalogLeader.env.completeOnTimeout(
                    locks.acquire(id, names).thenApply(turn -> true), false, BALANCER_WAIT_MILLIS));
            Job job = granted ? record(id, planned, names, first) : null;
            if (job != null) {
                drive(job).orThrow();
            }
        } finally {
            locks.release(id);
        }
    }

    /** No command can change the topology, to stop the balancer for one, between the look at it and the record. */
    private @Nullable Job record(UUID id, Topology planned, List<String> names, Supplier<Transition> first) {
        UUID turn = catalogLeader.env.newUuid();
        try {
            catalogLeader.env.await(locks.acquire(turn, List.of(NamespaceLocks.CLUSTER)));
            return planned.version() == catalogLeader.catalog.topology().version()
                    ? advance(id, names, first.get())
                    : null;
        } finally {
            locks.release(turn);
        }
    }

    CompletableFuture<CatalogRequest.Nodes> nodes() {
        return catalogLeader
                .surveyor
                .survey()
                .thenApply(cluster -> new CatalogRequest.Nodes(cluster.nodes().stream()
                        .sorted(Comparator.comparing(Node::name))
                        .map(cluster::status)
                        .toList()));
    }

    CatalogRequest.Jobs jobs() {
        return new CatalogRequest.Jobs(catalogLeader.catalog.jobs(), balancer.isBalanced(), balancer.rounds());
    }

    CompletableFuture<Done> abortCopy(Namespace namespace) {
        for (Job job : catalogLeader.catalog.jobs()) {
            CompletableFuture<Outcome> outcome = running.get(job.id());
            if (outcome != null
                    && job.work() instanceof Job.Copy copy
                    && copy.subject() instanceof Job.Replacement
                    && job.locks().contains(namespace.toString())) {
                aborting.add(job.id());
                return outcome.whenComplete((ended, failure) -> aborting.remove(job.id()))
                        .thenApply(ended -> {
                            if (!ended.failed()) {
                                throw ErrorCode.RESHARD_COLLECTION_COMMITTED.error(
                                        "The copy of " + namespace + " had finished, so it was not undone");
                            }
                            return Done.DONE;
                        });
            }
        }
        throw ErrorCode.NO_SUCH_RESHARD_COLLECTION.error(namespace + " is not being resharded, unsharded or moved");
    }

    private CompletableFuture<Outcome> schedule(UUID id, List<String> names, boolean light, Supplier<Outcome> work) {
        CompletableFuture<Outcome> outcome = new CompletableFuture<>();
        CompletableFuture<Outcome> already = running.putIfAbsent(id, outcome);
        if (already != null) {
            return already;
        }
        locks.acquire(id, names, light)
                .thenCompose(granted -> pool.submit(work))
                .whenComplete((result, failure) -> {
                    running.remove(id);
                    locks.release(id);
                    if (failure == null) {
                        outcome.complete(result);
                    } else {
                        outcome.completeExceptionally(failure);
                    }
                });
        return outcome;
    }

    private Outcome begin(UUID id, Ddl ddl) {
        // A refusal or a no-op commits nothing, so only the lease shows that this catalog is the current one.
        catalogLeader.env.await(catalogLeader.confirmLease());
        provisionals
                .inTheWayOf(ddl)
                .forEach(settle -> drive(advance(catalogLeader.env.newUuid(), ddl.locks(), planner.plan(settle))));
        Transition first = planner.plan(ddl);
        if (first.changes().isEmpty() && first.reshape() == null && first.next() instanceof Job.Publish publish) {
            return publish.outcome();
        }
        return drive(advance(id, ddl.locks(), first));
    }

    private Job advance(UUID id, List<String> names, Transition transition) {
        Job job = new Job(
                id,
                names,
                transition.next() instanceof Job.Publish publish
                        ? new Job.Publish(
                                publish.assignments(),
                                publish.outcome(),
                                DefinitionEvents.of(catalogLeader.catalog, transition.changes()))
                        : transition.next());
        List<CatalogChange> changes = new ArrayList<>(transition.changes());
        changes.add(new CatalogChange.PutJob(job));
        if (transition.reshape() == null) {
            catalogLeader.commit(changes);
        } else {
            catalogLeader.changeTopology(transition.reshape(), changes);
        }
        return job;
    }

    /** Runs a recorded job to its end. Only the end of the term stops it. */
    private Outcome drive(Job recorded) {
        Job job = recorded;
        Job working = null;
        while (true) {
            working = job.work() instanceof Job.Copy || job.work() instanceof Job.BuildIndexes ? job : working;
            try {
                if (job.work() instanceof Job.Publish publish) {
                    publish(job.id(), publish);
                    // The shards' answers have put this clock past every snapshot that they read the names at.
                    List<CatalogChange> end =
                            new ArrayList<>(List.of(new CatalogChange.FinishJob(job.id(), publish.outcome())));
                    publish.vacated()
                            .forEach(name -> end.add(new CatalogChange.Vacate(name, catalogLeader.nextNumber())));
                    catalogLeader.commit(end);
                    if (working != null && publish.outcome().failed()) {
                        failures.add(
                                working,
                                OstracaException.fromDocument(publish.outcome().fields()));
                    }
                    globalIndexes.followAll();
                    return publish.outcome();
                }
                job = advance(job.id(), job.locks(), step(job));
            } catch (RuntimeException e) {
                catalogLeader.checkNotEnded();
                LOG.warn(
                        "The job on {} will try again: {}",
                        job.locks(),
                        OstracaException.from(e).getMessage());
                catalogLeader.env.sleep(RETRY_MILLIS);
            }
        }
    }

    private void publish(UUID job, Job.Publish publish) {
        int announced = 0;
        for (Announcement news : publish.news()) {
            CollectionDefinition subject = catalogLeader.catalog.collection(news.namespace());
            catalogLeader.ask(
                    announcerOf(
                            subject == null
                                    ? Set.of()
                                    : catalogLeader.catalog.topology().holders(subject)),
                    new JobRequest.Announce(job, announced++, news));
        }
        for (Job.Assignment step : publish.assignments()) {
            Set<String> owners =
                    catalogLeader.define(step.collection(), step.phase()).keySet();
            String shard = announcerOf(owners);
            for (Announcement announcement : step.announcements()) {
                catalogLeader.env.await(
                        catalogLeader.groups.call(shard, new JobRequest.Announce(job, announced++, announcement)));
            }
        }
    }

    private String announcerOf(Set<String> owners) {
        return owners.stream()
                .findFirst()
                .orElse(catalogLeader.catalog.topology().shards().get(0).name());
    }

    private Transition step(Job job) {
        return job.work().accept(new Job.Work.Visitor<>() {
            @Override
            public Transition publish(Job.Publish work) {
                return Transition.to(work);
            }

            @Override
            public Transition settle(Job.Settle work) {
                locks.beginCleanup(job.id());
                return new SliceTransfer(catalogLeader, work.move()).settle(work.outcome());
            }

            @Override
            public Transition commitDrafts(Job.CommitDrafts work) {
                return planner.drafts.commit(work);
            }

            @Override
            public Transition startShard(Job.StartShard work) {
                return new ClusterPlanner(catalogLeader).start(work);
            }

            @Override
            public Transition copy(Job.Copy work) {
                return nextOrUndo(job, new Copier(catalogLeader, work));
            }

            @Override
            public Transition buildIndexes(Job.BuildIndexes work) {
                return nextOrUndo(job, new IndexBuilder(catalogLeader, work));
            }
        });
    }

    private Transition nextOrUndo(Job job, Steps steps) {
        if (aborting.contains(job.id())) {
            return steps.undo(
                    ErrorCode.RESHARD_COLLECTION_ABORTED.error("The copy was aborted, and nothing was changed"));
        }
        try {
            checkNoRecovery();
            Transition next = steps.next();
            checkNoRecovery();
            return next;
        } catch (OstracaException error) {
            catalogLeader.checkNotEnded();
            if ((GroupClient.isTransient(error) && steps.waitsForShards())
                    || error.is(ErrorCode.TEMPORARILY_UNAVAILABLE)) {
                throw error;
            }
            catalogLeader.env.reached(RarePath.JOB_UNDONE);
            return steps.undo(error);
        }
    }

    /** A recovered shard may have lost what the job's earlier steps did. */
    private void checkNoRecovery() {
        if (catalogLeader.catalog.recovery().stage() == Recovery.Stage.NOTICED) {
            throw Recoverer.interruption();
        }
    }

    @Override
    public void close() {
        catalogLeader.end();
        placer.close();
        recoverer.close();
        balancer.close();
        pool.close();
        running.values().forEach(outcome -> outcome.completeExceptionally(CatalogLeader.steppedDown()));
    }
}
