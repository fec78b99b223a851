package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.protocol.JobRequest;

/** Copies data while it serves: scan a snapshot, follow the change log from there, fence writes, drain the log, and flip. */
record Copier(CatalogLeader catalogLeader, Job.Copy job, Transfer transfer) implements Steps {
    /** A backlog this short is drained behind the fence. */
    private static final int FENCE_BELOW_DOCUMENTS = 1_000;

    /** Writers who outrun the copy for this many rounds are fenced all the same. */
    private static final int MAX_UNFENCED_ROUNDS = 200;

    /** After this many rounds it fences even though writes to many documents keep it waiting. */
    private static final int MAX_UNQUIET_ROUNDS = 10;

    Copier(CatalogLeader catalogLeader, Job.Copy job) {
        this(catalogLeader, job, Transfer.of(catalogLeader, job.subject()));
    }

    static Transition begin(Env env, Job.Subject subject) {
        return Transition.to(new Job.Copy(
                subject,
                Job.Stage.PREPARE,
                new Job.Times(0, 0, 0),
                List.of(),
                new Job.CopyProgress(env.millis(), 0, 0, 0)));
    }

    @Override
    public Transition next() {
        return switch (job.stage()) {
            case PREPARE -> prepare();
            case SCAN -> scan();
            case FOLLOW, DRAIN -> follow();
            case FENCE -> fence();
            case FLIP -> {
                copyRetryRecords(job.times().retriesCopied());
                yield transfer.flip(job);
            }
        };
    }

    @Override
    public Transition undo(OstracaException cause) {
        return transfer.undo(cause);
    }

    /** A move that waited for a shard without a leader would hold up all changes of definitions, and perhaps a fence. */
    @Override
    public boolean waitsForShards() {
        return !(job.subject() instanceof Job.Move);
    }

    private Transition prepare() {
        long start = transfer.prepare();
        long total = catalogLeader.countDocuments(
                transfer.donors(), transfer.selection().collection());
        return Transition.to(new Job.Copy(
                job.subject(),
                Job.Stage.SCAN,
                new Job.Times(start, start, 0),
                ShardScans.fromStart(transfer.donors()),
                new Job.CopyProgress(job.headway().startedMillis(), total, 0, 0)));
    }

    private Transition scan() {
        ShardScans scans = new ShardScans(catalogLeader, job.unscanned()).paced();
        long scanned = scans.runStep(
                (shard, position) -> new JobRequest.ReadPage(
                        transfer.selection(), job.times().copied(), null, position),
                items -> transfer.deliver(items, false));
        Job.CopyProgress headway = job.headway();
        Job.Copy further = new Job.Copy(
                job.subject(),
                Job.Stage.SCAN,
                job.times(),
                scans.unfinished(),
                new Job.CopyProgress(headway.startedMillis(), headway.total(), headway.scanned() + scanned, 0));
        if (!scans.unfinished().isEmpty()) {
            return Transition.to(further);
        }
        return transfer.handover() == null
                ? transfer.flip(further)
                : new Copier(catalogLeader, further, transfer).nextWindow(job.times(), false);
    }

    /** Takes out what the changed documents were and then puts in what they became, so no unique key is held twice. */
    private Transition follow() {
        catalogLeader.env.reached(job.stage() == Job.Stage.DRAIN ? RarePath.COPY_DRAINED : RarePath.COPY_FOLLOWED);
        Job.Times times = job.times();
        copyChanged(times.copied(), true);
        copyChanged(times.copying(), false);
        return nextWindow(
                new Job.Times(times.copying(), times.copying(), times.retriesCopied()), job.stage() == Job.Stage.DRAIN);
    }

    private void copyChanged(long asOf, boolean remove) {
        JobRequest.Window window =
                new JobRequest.Window(job.times().copied(), job.times().copying());
        new ShardScans(catalogLeader, ShardScans.fromStart(transfer.donors()))
                .runToEnd(
                        (shard, position) -> new JobRequest.ReadPage(transfer.selection(), asOf, window, position),
                        items -> transfer.deliver(items, remove));
    }

    /** Most retry records go ahead of the fence, to keep it short. So do the changes that a long wait for quiet let gather. */
    private Transition fence() {
        boolean quiet = requireNonNull(transfer.handover()).awaitQuiet();
        if (!quiet && job.headway().rounds() < MAX_UNQUIET_ROUNDS) {
            return nextWindow(job.times(), false);
        }
        long retriesCopied = copyRetryRecords(0);
        requireNonNull(transfer.handover()).fence();
        return nextWindow(new Job.Times(job.times().copied(), job.times().copied(), retriesCopied), true);
    }

    private Transition nextWindow(Job.Times done, boolean fenced) {
        // The donors' answers to the fence have put this clock past their last writes.
        JobRequest.Window rest =
                new JobRequest.Window(done.copied(), Timestamps.max(done.copied(), catalogLeader.nextNumber()));
        Collection<JobRequest.Backlog> backlogs = catalogLeader
                .askEach(transfer.donors(), shard -> new JobRequest.NextWindow(transfer.selection(), rest))
                .values();
        Job.Times next = new Job.Times(
                done.copied(),
                Timestamps.min(backlogs.stream().mapToLong(JobRequest.Backlog::upTo)),
                done.retriesCopied());
        int changes = backlogs.stream().mapToInt(JobRequest.Backlog::documents).sum();
        Job.CopyProgress headway = job.headway();
        Job.Stage stage;
        if (fenced) {
            stage = changes == 0 ? Job.Stage.FLIP : Job.Stage.DRAIN;
        } else {
            stage = changes < catalogLeader.env.stepSize(FENCE_BELOW_DOCUMENTS)
                            || headway.rounds() >= catalogLeader.env.stepSize(MAX_UNFENCED_ROUNDS)
                    ? Job.Stage.FENCE
                    : Job.Stage.FOLLOW;
        }
        return Transition.to(new Job.Copy(
                job.subject(),
                stage,
                next,
                List.of(),
                new Job.CopyProgress(
                        headway.startedMillis(), headway.total(), headway.scanned(), headway.rounds() + 1)));
    }

    /** Returns the time up to which the copy has them all. */
    private long copyRetryRecords(long since) {
        long upTo = Timestamps.LAST;
        for (String donor : transfer.donors()) {
            byte[] position = null;
            do {
                JobRequest.RetryPage page = catalogLeader.ask(donor, new JobRequest.ExportRetries(since, position));
                if (!page.records().isEmpty()) {
                    requireNonNull(transfer.handover()).deliverRetries(page.records());
                }
                upTo = Timestamps.min(upTo, page.time());
                position = page.next();
            } while (position != null);
        }
        return upTo;
    }
}
