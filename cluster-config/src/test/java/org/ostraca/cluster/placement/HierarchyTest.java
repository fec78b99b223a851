package org.ostraca.cluster.placement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HierarchyTest {
    @Property(seed = "1", tries = 200)
    void aTokenLiesWithinEveryPrefixOfItsKey(@ForAll @Size(min = 2, max = 3) List<Integer> values) {
        List<Token> hashes = values.stream().map(HierarchyTest::hash).toList();
        Token token = Hierarchy.token(hashes);
        for (int known = 1; known < hashes.size(); known++) {
            Prefix prefix = Hierarchy.prefix(hashes.subList(0, known), hashes.size());
            assertThat(prefix.buckets().size()).isEqualTo(known == 1 ? 64 : 8);
            assertThat(holds(prefix, token)).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 2, 64", "1, 3, 64", "2, 3, 8"})
    void theKeysOfOnePrefixFillAllItsBuckets(int known, int levels, int buckets) {
        assertThat(IntStream.range(0, 1_000)
                        .map(i -> Hierarchy.token(IntStream.range(0, levels)
                                        .mapToObj(level -> hash(level < known ? -1 : i * levels + level))
                                        .toList())
                                .bucket())
                        .distinct())
                .hasSize(buckets);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aPrefixLeavesOutAnotherThatSharesItsBuckets(int level) {
        List<Token> hashes = List.of(hash(1), hash(2), hash(3));
        List<Token> others = new ArrayList<>(hashes);
        others.set(level, new Token(hashes.get(level).high() ^ 1, 0));
        Token neighbour = Hierarchy.token(others);
        assertThat(neighbour.bucket()).isEqualTo(Hierarchy.token(hashes).bucket());
        assertThat(holds(Hierarchy.prefix(hashes.subList(0, level + 1), 3), neighbour))
                .isFalse();
    }

    private static boolean holds(Prefix prefix, Token token) {
        int bucket = token.bucket();
        return prefix.buckets().contains(bucket)
                && Arrays.compareUnsigned(prefix.firstIn(bucket).toBytes(), token.toBytes()) <= 0
                && Arrays.compareUnsigned(token.toBytes(), prefix.lastIn(bucket).toBytes()) <= 0;
    }

    private static Token hash(int value) {
        return Token.of(new UUID(0, value));
    }
}
