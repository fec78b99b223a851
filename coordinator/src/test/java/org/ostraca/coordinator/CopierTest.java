package org.ostraca.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.placement.BucketRange;

class CopierTest {
    private static final Job.Move MOVE = new Job.Move(new BucketRange(0, 1), "a", "b");

    private FakeTransfer transfer = new FakeTransfer();

    /** A step runs twice when the catalog's leader dies before it has recorded it. */
    @Property(seed = "1", tries = 60)
    void theCopyEndsEqualToItsSourceThoughWritesGoOnAndStepsAreRepeated(@ForAll long seed) {
        Random random = new Random(seed);
        transfer = new FakeTransfer();
        Runnable writes = () -> IntStream.range(0, random.nextInt(12))
                .forEach(i -> transfer.write(random.nextInt(6), random.nextInt(8)));
        run(job -> {
            writes.run();
            if (random.nextInt(3) == 0) {
                step(job);
                writes.run();
            }
        });
        assertThat(transfer.fenced).isTrue();
        assertThat(transfer.copy).isEqualTo(transfer.source());
        assertThat(transfer.copiedRetries).containsAll(transfer.retries);
    }

    @Test
    void anIdleSourceIsFencedRightAfterItsScan() {
        IntStream.rangeClosed(1, 5).forEach(key -> transfer.write(key, key));
        List<Job.Copy> steps = run(job -> {});
        assertThat(steps.stream().map(Job.Copy::stage).distinct())
                .containsExactly(Job.Stage.PREPARE, Job.Stage.SCAN, Job.Stage.FENCE, Job.Stage.DRAIN, Job.Stage.FLIP);
        Job.CopyProgress headway = steps.get(steps.size() - 1).headway();
        assertThat(List.of(headway.total(), headway.scanned())).containsOnly(5L);
    }

    @Test
    void onlyTheLastRetryRecordsAreCopiedBehindTheFence() {
        transfer.write(1, 1);
        run(job -> {
            if (job.stage() == Job.Stage.FLIP) {
                assertThat(transfer.copiedRetries).containsExactly(transfer.retries.get(0));
            }
        });
        assertThat(transfer.copiedRetries).hasSize(2).isEqualTo(transfer.retries);
    }

    @Test
    void aLongBacklogIsFollowedBeforeTheFenceUnlessThatHasNoEnd() {
        Job.Times times = new Job.Times(transfer.prepare(), transfer.prepare(), 0);
        IntStream.rangeClosed(1, 6).forEach(key -> transfer.write(key, key));
        assertThat(stageAfter(Job.Stage.FOLLOW, times, 199)).isEqualTo(Job.Stage.FOLLOW);
        assertThat(stageAfter(Job.Stage.FOLLOW, times, 200)).isEqualTo(Job.Stage.FENCE);
    }

    @Test
    void aWindowEndsWhereTheFirstDonorHasEnough() {
        Job.Times times = new Job.Times(transfer.prepare(), transfer.prepare(), 0);
        List.of(2, 4, 6, 8, 1).forEach(key -> transfer.write(key, key));
        step((Job.Copy) step(new Job.Copy(MOVE, Job.Stage.FOLLOW, times, List.of(), new Job.CopyProgress(0, 0, 0, 0))));
        assertThat(transfer.copy).containsOnlyKeys(2, 4, 6);
    }

    @Test
    void writesToManyDocumentsPutTheFenceOffButNotForGood() {
        Job.Times times = new Job.Times(transfer.prepare(), transfer.prepare(), 0);
        transfer.quiet = false;
        assertThat(stageAfter(Job.Stage.FENCE, times, 9)).isEqualTo(Job.Stage.FENCE);
        assertThat(transfer.fenced).isFalse();
        assertThat(stageAfter(Job.Stage.FENCE, times, 10)).isEqualTo(Job.Stage.DRAIN);
        assertThat(transfer.fenced).isTrue();
    }

    @Test
    void aCopyThatNeverTakesOverEndsWithItsSnapshot() {
        transfer.takesOver = false;
        transfer.write(1, 1);
        List<Job.Copy> steps = run(job -> transfer.write(2, job.stage() == Job.Stage.SCAN ? 2 : 3));
        assertThat(steps).extracting(Job.Copy::stage).containsOnly(Job.Stage.PREPARE, Job.Stage.SCAN);
        assertThat(transfer.copy).isEqualTo(Map.of(1, 1, 2, 3));
    }

    @Test
    void aScanGoesOnFromWhereItWasRecorded() {
        IntStream.rangeClosed(1, 6).forEach(key -> transfer.write(key, key));
        long start = transfer.prepare();
        List<Job.Progress> unscanned = List.of(new Job.Progress("a", new byte[] {2}));
        step(new Job.Copy(
                MOVE, Job.Stage.SCAN, new Job.Times(start, start, 0), unscanned, new Job.CopyProgress(0, 6, 4, 0)));
        assertThat(transfer.copy).containsOnlyKeys(4, 6);
    }

    /** Runs a whole copy, and returns what was recorded before each step. */
    private List<Job.Copy> run(Consumer<Job.Copy> beforeStep) {
        List<Job.Copy> steps = new ArrayList<>();
        Job.Work work = Copier.begin(SystemEnv.INSTANCE, MOVE).next();
        while (work instanceof Job.Copy job) {
            steps.add(job);
            assertThat(steps.size()).isLessThan(1_000);
            beforeStep.accept(job);
            work = step(job);
        }
        return steps;
    }

    private Job.Stage stageAfter(Job.Stage stage, Job.Times times, int rounds) {
        return ((Job.Copy) step(new Job.Copy(MOVE, stage, times, List.of(), new Job.CopyProgress(0, 0, 0, rounds))))
                .stage();
    }

    private Job.Work step(Job.Copy job) {
        return new Copier(transfer.leader, job, transfer).next().next();
    }
}
