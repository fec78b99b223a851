package org.ostraca.shard.commit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.membership.SoloMembership;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.LocalLink;
import org.ostraca.link.Request;
import org.ostraca.replication.Leadership;
import org.ostraca.shard.ManualEnv;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.versioned.VersionedStore;

/** A shard's leader whose log commits at once, among peers that answer as the test says. */
final class FakeShard implements AutoCloseable {
    static final long TERM = 1;

    /** What other shards and the catalog were asked, but for the topology. */
    final List<Call> calls = new CopyOnWriteArrayList<>();

    final Topology topology =
            Topology.formed(new UUID(0, 0), 1, group(ReplicaGroup.CATALOG), List.of(group("a"), group("b")));
    final VersionedStore store = new VersionedStore(EngineKind.MEMORY.open(Path.of("unused")));
    final Commits commits;
    final ClusterClient cluster;

    private final ManualEnv stopwatch = new ManualEnv();

    record Call(String group, Request<?> request, CompletableFuture<Record> reply) {}

    FakeShard() {
        MemoryTree memory = MemoryTree.of(() -> null);
        HybridClock clock = new HybridClock(SystemEnv.INSTANCE);
        TransactionTable table = new TransactionTable(stopwatch, TERM, memory.transactions());
        Draft draft = new Draft(
                store, new AppliedState(SystemEnv.INSTANCE), table, clock, memory.newWriter(SystemEnv.INSTANCE));
        commits = new Commits(new ShardWriter("test", new InstantLog(), draft, clock), table);
        LocalLink link = new LocalLink();
        link.listen("node", this::answer);
        cluster = new ClusterClient(
                SystemEnv.INSTANCE,
                link,
                new SoloMembership(new Member("1", "1", Role.SHARD_NODE, "", "node", "", "")));
    }

    /** Makes the prepared transactions older. */
    void passSeconds(int seconds) {
        stopwatch.advance(TimeUnit.SECONDS.toMillis(seconds));
    }

    /** Runs on the writer, after all that it was given before. */
    <T> T onWriter(Function<Draft, T> work) {
        return commits.writer().submit(work).join();
    }

    @Override
    public void close() {
        commits.writer().close();
    }

    private CompletableFuture<? extends Record> answer(String group, Request<?> request) {
        if (request instanceof NodeRequest.Inspect) {
            return completedFuture(new NodeRequest.Hosting(true, true, true, true, 0));
        }
        if (request instanceof CatalogRequest.Lookup lookup && lookup.namespace() == null) {
            return completedFuture(new CatalogRequest.Found(topology, List.of(), 0, false));
        }
        Call call = new Call(group, request, new CompletableFuture<>());
        calls.add(call);
        return call.reply;
    }

    private static ReplicaGroup group(String name) {
        return new ReplicaGroup(name, List.of(new Node("1", "1", "node", "", "")));
    }

    private final class InstantLog implements Leadership {
        @Override
        public long term() {
            return TERM;
        }

        @Override
        public long floor() {
            return 0;
        }

        @Override
        public CompletableFuture<Void> propose(byte[] entry, long highestTimestamp) {
            store.apply(ByteBuffer.wrap(entry), new byte[] {1}, (key, value) -> {});
            return completedFuture(null);
        }

        @Override
        public boolean holdsLease(long timestamp) {
            return true;
        }

        @Override
        public CompletableFuture<Void> renewLease(long timestamp) {
            return completedFuture(null);
        }

        @Override
        public void abandon() {}
    }
}
