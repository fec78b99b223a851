package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.index.IndexScan;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.shard.layout.LocalCollection;

/** Where {@code _id} is the shard key, a list of ids tells where each document would be, so the index need not be read. */
final class IdRows implements RowSource {
    private final LocalCollection collection;
    private final IndexScan scan;
    private final Predicate<Token> inScope;
    private final ScanCounts counts;
    private int taken;

    IdRows(ScanTarget target, IndexScan scan, ScanCounts counts) {
        this.scan = scan;
        this.counts = counts;
        collection = target.collection;
        inScope = target.scope.membership();
    }

    static boolean suits(AccessPlan plan, LocalCollection collection) {
        IndexScan scan = plan.branches().get(0).scan();
        return plan.branches().size() == 1
                && !plan.covered()
                && !scan.index().clustered()
                && !scan.jumps()
                && scan.index().spec().name().equals(collection.idIndex().name())
                && collection.definition().placement() instanceof ShardKey key
                && !key.isRanged()
                && key.paths().equals(List.of("_id"))
                && collection.definition().globalIndex() == null
                && collection.collation().isSimple()
                && scan.ranges().stream().allMatch(range -> range.point() != null);
    }

    @Override
    public boolean isDone() {
        return taken == scan.ranges().size();
    }

    @Override
    public @Nullable Row poll() {
        while (!isDone()) {
            int position = scan.reverse() ? scan.ranges().size() - ++taken : taken++;
            byte[] id = requireNonNull(scan.ranges().get(position).point());
            Token token = Token.of(id);
            if (inScope.test(token)) {
                counts.keys++;
                counts.seeks++;
                counts.returned++;
                Row row = Row.at(collection.documentKey(token.followedBy(id)));
                row.verified = false;
                return row;
            }
        }
        return null;
    }

    @Override
    public void pause() {}
}
