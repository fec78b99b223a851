package org.ostraca.cluster.placement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.ostraca.cluster.catalog.Topology;

class BucketMapTest {
    private static final int HALF = BucketRange.BUCKETS / 2;
    private static final BucketMap HALVES = BucketMap.even(List.of("a", "b"));

    /** Moves are made on a coarse grid, so that they often begin or end where a run does. */
    private static final int CELLS = 16;

    private static final int CELL = BucketRange.BUCKETS / CELLS;

    @Property(seed = "1", tries = 30)
    void evenSharesDifferByOneBucketAtMost(@ForAll @IntRange(min = 1, max = Topology.MAX_SHARDS) int count) {
        List<String> shards =
                IntStream.range(0, count).mapToObj(Topology::shardName).toList();
        BucketMap map = BucketMap.even(shards);
        assertWhole(map);
        int share = BucketRange.BUCKETS / count;
        assertThat(shards.stream().map(map::countOf)).isSubsetOf(share, share + 1);
    }

    @Property(seed = "1", tries = 100)
    void aMoveChangesTheOwnerOfItsBucketsAndOfNoOthers(@ForAll("moves") List<BucketMap.Run> moves) {
        BucketMap map = BucketMap.even(List.of("a"));
        List<String> owners = new ArrayList<>(Collections.nCopies(CELLS, "a"));
        for (BucketMap.Run move : moves) {
            map = map.reassign(move.buckets(), move.shard());
            Collections.fill(
                    owners.subList(move.buckets().from() / CELL, move.buckets().to() / CELL), move.shard());
            assertWhole(map);
        }
        for (int cell = 0; cell < CELLS; cell++) {
            assertThat(List.of(map.owner(cell * CELL), map.owner((cell + 1) * CELL - 1)))
                    .containsOnly(owners.get(cell));
        }
        assertThat(map.countOf("b")).isEqualTo(CELL * Collections.frequency(owners, "b"));
    }

    @Provide
    Arbitrary<List<BucketMap.Run>> moves() {
        Arbitrary<Integer> cells = Arbitraries.integers().between(0, CELLS - 1);
        return Combinators.combine(cells, cells, Arbitraries.of("a", "b", "c"))
                .as((one, other, shard) -> new BucketMap.Run(
                        new BucketRange(Math.min(one, other) * CELL, (Math.max(one, other) + 1) * CELL), shard))
                .list()
                .ofMaxSize(8);
    }

    @Test
    void tokensGoToTheirOwnersOnly() {
        Token lastOfA = new Token(Token.firstIn(HALF).high() - 1, -1);
        Token firstOfB = Token.firstIn(HALF);
        Token lastOfB = new Token(-1, -1);
        assertThat(HALVES.divide(new Scope(List.of(firstOfB, lastOfA, lastOfB), List.of())))
                .isEqualTo(Map.of("a", Scope.of(lastOfA), "b", new Scope(List.of(firstOfB, lastOfB), List.of())));
        assertThat(HALVES.divide(Scope.of(firstOfB))).containsOnlyKeys("b");
    }

    @Test
    void aScanOfEverythingAsksEachShardOnceForAllItsRuns() {
        Map<String, Scope> scopes =
                HALVES.reassign(new BucketRange(10, 20), "b").divide(Scope.ALL_BUCKETS);
        assertThat(scopes.get("a").buckets()).containsExactly(new BucketRange(0, 10), new BucketRange(20, HALF));
        assertThat(scopes.get("b").buckets())
                .containsExactly(new BucketRange(10, 20), new BucketRange(HALF, BucketRange.BUCKETS));
    }

    @Test
    void aPrefixThatASplitDividesIsCutAtTheBorder() {
        Map<String, Scope> scopes =
                HALVES.reassign(new BucketRange(100, 200), "c").divide(part(64, 128));
        assertThat(scopes).isEqualTo(Map.of("a", part(64, 100), "c", part(100, 128)));
    }

    private static Scope part(int from, int to) {
        BucketRange buckets = new BucketRange(from, to);
        return new Scope(List.of(), List.of(buckets), List.of(new Prefix(buckets, 5, 24)), List.of());
    }

    /** The runs leave no gap, none is empty, and no two could be one. */
    private static void assertWhole(BucketMap map) {
        int end = 0;
        String previous = "";
        for (BucketMap.Run run : map.runs()) {
            assertThat(run.buckets().from())
                    .isEqualTo(end)
                    .isLessThan(run.buckets().to());
            assertThat(run.shard()).isNotEqualTo(previous);
            end = run.buckets().to();
            previous = run.shard();
        }
        assertThat(end).isEqualTo(BucketRange.BUCKETS);
    }
}
