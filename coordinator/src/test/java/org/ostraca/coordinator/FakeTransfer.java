package org.ostraca.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.membership.SoloMembership;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.link.LocalLink;
import org.ostraca.link.Request;

/** Two donors with the history of their documents, and the copy that is made of them. No two documents share a value. */
final class FakeTransfer implements Transfer, Transfer.Handover {
    private static final List<String> DONORS = List.of("a", "b");

    /** Writing this value deletes a document. */
    private static final int ABSENT = 0;

    private static final int CHANGES_PER_WINDOW = 3;

    /** What each change counts for in a backlog, so that a full window is too long for a fence. */
    private static final int WEIGHT = 400;

    final Map<Integer, Integer> copy = new HashMap<>();
    final List<RetryRecord> copiedRetries = new ArrayList<>();
    final List<RetryRecord> retries = new ArrayList<>();
    final CatalogLeader leader;
    boolean takesOver = true;
    boolean quiet = true;
    boolean fenced;

    private final HybridClock clock = new HybridClock(SystemEnv.INSTANCE);
    private final List<Change> history = new ArrayList<>();

    private record Change(int key, int value, long time) {}

    FakeTransfer() {
        LocalLink link = new LocalLink();
        link.listen("node", (donor, request) -> completedFuture(answer(donor, request)));
        Function<String, ReplicaGroup> group =
                name -> new ReplicaGroup(name, List.of(new Node("1", "1", "node", "", "")));
        Topology topology = Topology.formed(
                new UUID(0, 0),
                1,
                group.apply(ReplicaGroup.CATALOG),
                DONORS.stream().map(group).toList());
        Catalog catalog = new Catalog();
        catalog.apply(new CatalogChange.Batch(List.of(new CatalogChange.SetTopology(topology))));
        leader = new CatalogLeader(null, catalog, new ProcessContext(link, new SoloMembership(), clock, null));
    }

    /** A retryable write, which is refused behind the fence or if another document has the value. */
    void write(int key, int value) {
        if (!fenced && !source().containsValue(value)) {
            long time = clock.next();
            history.add(new Change(key, value, time));
            retries.add(new RetryRecord(new TransactionId(new UUID(0, time), key), time, List.of()));
        }
    }

    Map<Integer, Integer> source() {
        return asOf(Timestamps.LAST);
    }

    private Map<Integer, Integer> asOf(long time) {
        Map<Integer, Integer> documents = new TreeMap<>();
        history.stream()
                .filter(change -> !Timestamps.isAfter(change.time, time))
                .forEach(change -> documents.put(change.key, change.value));
        documents.values().removeIf(value -> value == ABSENT);
        return documents;
    }

    private Record answer(String donor, Request<?> request) {
        if (request instanceof JobRequest.ReadPage read) {
            return page(donor, read);
        }
        if (request instanceof JobRequest.NextWindow next) {
            List<Change> changes =
                    changes(donor, next.within()).limit(CHANGES_PER_WINDOW).toList();
            long upTo = changes.size() == CHANGES_PER_WINDOW
                    ? changes.get(changes.size() - 1).time
                    : next.within().upTo();
            return new JobRequest.Backlog(upTo, changes.size() * WEIGHT);
        }
        if (request instanceof JobRequest.ExportRetries export) {
            int position = export.position() == null
                    ? 0
                    : ByteBuffer.wrap(export.position()).getInt();
            List<RetryRecord> records = retries.stream()
                    .filter(record -> holds(donor, (int) record.retry().txnNumber())
                            && Timestamps.isAfter(record.time(), export.since()))
                    .skip(position)
                    .limit(2)
                    .toList();
            byte[] next = records.isEmpty()
                    ? null
                    : ByteBuffer.allocate(Integer.BYTES).putInt(position + 2).array();
            return new JobRequest.RetryPage(records, next, clock.next());
        }
        long documents =
                source().keySet().stream().filter(key -> holds(donor, key)).count();
        List<Tally> tallies = List.of(new Tally(1, documents, 0, List.of()));
        return new ReadRequest.Sizes(tallies, List.of(), 0, 1, 0, 0, List.of(0L), tallies);
    }

    /** One document at a time. */
    private JobRequest.Page page(String donor, JobRequest.ReadPage read) {
        List<JobRequest.Item> items = asOf(read.at()).entrySet().stream()
                .filter(document -> holds(donor, document.getKey()))
                .filter(document -> read.position() == null || document.getKey() > read.position()[0])
                .filter(document -> read.changed() == null
                        || changes(donor, read.changed()).anyMatch(change -> change.key == document.getKey()))
                .limit(1)
                .map(document -> new JobRequest.Item(
                        new byte[] {document.getKey().byteValue()},
                        new byte[] {document.getValue().byteValue()}))
                .toList();
        return new JobRequest.Page(items, items.isEmpty() ? null : items.get(0).key(), 0);
    }

    private Stream<Change> changes(String donor, JobRequest.Window window) {
        return history.stream()
                .filter(change -> holds(donor, change.key)
                        && Timestamps.isAfter(change.time, window.after())
                        && !Timestamps.isAfter(change.time, window.upTo()));
    }

    private static boolean holds(String donor, int key) {
        return DONORS.get(key % DONORS.size()).equals(donor);
    }

    @Override
    public CompletableFuture<?> deliver(List<JobRequest.Item> items, boolean remove) {
        for (JobRequest.Item item : items) {
            copy.remove((int) item.key()[0]);
            if (!remove) {
                assertThat(copy).as("A unique value is never held twice").doesNotContainValue((int) item.value()[0]);
                copy.put((int) item.key()[0], (int) item.value()[0]);
            }
        }
        return completedFuture(null);
    }

    @Override
    public Set<String> donors() {
        return new TreeSet<>(DONORS);
    }

    @Override
    public JobRequest.Selection selection() {
        return new JobRequest.Selection(1, null);
    }

    @Override
    public long prepare() {
        return clock.next();
    }

    @Override
    public Handover handover() {
        return takesOver ? this : null;
    }

    @Override
    public void deliverRetries(List<RetryRecord> records) {
        copiedRetries.addAll(records);
    }

    @Override
    public boolean awaitQuiet() {
        return quiet;
    }

    /** A last write slips in while the fence goes up. */
    @Override
    public void fence() {
        write(0, Byte.MAX_VALUE);
        fenced = true;
    }

    @Override
    public Transition flip(Job.Copy done) {
        return Transition.to(Transition.end(Outcome.OK));
    }

    @Override
    public Transition undo(OstracaException cause) {
        return Transition.to(Transition.end(Outcome.of(cause)));
    }
}
