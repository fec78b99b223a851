package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.link.Done;
import org.ostraca.link.Request;

/** Pages through several shards side by side. It reads the next pages while the last ones are being delivered. */
final class ShardScans {
    static final Delivery IGNORE = items -> completedFuture(Done.DONE);

    /** At this many client operations a second, a paced scan takes its longest pauses. */
    private static final double FULL_LOAD = 200;

    /** The longest pause, as a multiple of the work before it. Clients have the shards to themselves for most of the time. */
    private static final double MAX_PAUSE = 1.25;

    private final CatalogLeader catalogLeader;
    private final Map<String, Job.Progress> unfinished = new LinkedHashMap<>();
    private boolean paced;

    interface PageRequest {
        Request<JobRequest.Page> of(String shard, byte @Nullable [] position);
    }

    interface Delivery {
        CompletableFuture<?> of(List<JobRequest.Item> items);
    }

    ShardScans(CatalogLeader catalogLeader, List<Job.Progress> from) {
        this.catalogLeader = catalogLeader;
        from.forEach(progress -> unfinished.put(progress.shard(), progress));
    }

    static List<Job.Progress> fromStart(Collection<String> shards) {
        return shards.stream().map(shard -> new Job.Progress(shard, null)).toList();
    }

    /** Makes it give way to clients. */
    ShardScans paced() {
        paced = true;
        return this;
    }

    List<Job.Progress> unfinished() {
        return List.copyOf(unfinished.values());
    }

    /** Goes on until all have ended or one step's time is up, and returns how many items it delivered. */
    long runStep(PageRequest request, Delivery delivery) {
        Deadline clock = new Deadline(catalogLeader.env, 0);
        CompletableFuture<?> delivering = completedFuture(Done.DONE);
        long delivered = 0;
        int millis = catalogLeader.env.stepSize(Steps.MILLIS_PER_STEP);
        while (!unfinished.isEmpty() && clock.elapsedMillis() < millis) {
            Deadline round = new Deadline(catalogLeader.env, 0);
            Map<String, JobRequest.Page> pages = catalogLeader.askEach(
                    unfinished.keySet(),
                    shard -> request.of(
                            shard, requireNonNull(unfinished.get(shard)).position()));
            pages.forEach((shard, page) -> unfinished.compute(
                    shard, (name, old) -> page.next() == null ? null : new Job.Progress(shard, page.next())));
            List<JobRequest.Item> items = pages.values().stream()
                    .flatMap(page -> page.items().stream())
                    .toList();
            catalogLeader.env.await(delivering);
            delivering = delivery.of(items);
            delivered += items.size();
            long load = paced
                    ? pages.values().stream().mapToLong(JobRequest.Page::load).sum()
                    : 0;
            if (load > 0) {
                catalogLeader.env.await(delivering);
                catalogLeader.env.sleep((long) (round.elapsedMillis() * MAX_PAUSE * Math.min(1, load / FULL_LOAD)));
            }
        }
        catalogLeader.env.await(delivering);
        return delivered;
    }

    void runToEnd(PageRequest request, Delivery delivery) {
        while (!unfinished.isEmpty()) {
            runStep(request, delivery);
        }
    }
}
