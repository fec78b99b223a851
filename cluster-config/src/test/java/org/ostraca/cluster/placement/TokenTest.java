package org.ostraca.cluster.placement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.value.KeyEncoding;

/** Tokens are stored, so these must never change. They were worked out with xxHash's C library. */
class TokenTest {
    private static final HexFormat HEX = HexFormat.of();

    @ParameterizedTest
    @CsvSource({
        "missing, false, b6571cce823241e583e4e2ca690d8fcf",
        "a, false, 5e2ce52b9256b801c4d23fcf96f8525e",
        "b, false, f8f7a0297ba094f2f7a6b7c2fb3dc9c6",
        "a b, false, ec62bc58d84b923958b3d0de955f8eaf",
        "a b, true, 5e3b56b8014b923958b3d0de955f8eaf",
        "a b c, true, 5e3a56b8014b9239a255c85f4ac989ea"
    })
    void aKeyHasTheTokenThatItIsStoredUnder(String paths, boolean hierarchical, String expected) {
        Token token = new ShardKey(List.of(paths.split(" ")), false, hierarchical, List.of())
                .tokenOf(BsonDocument.parse("{c: true, b: 'ab', a: 1}"));
        assertThat(HEX.formatHex(token.toBytes())).isEqualTo(expected);
        assertThat(token.bucket()).isEqualTo(Integer.parseInt(expected.substring(0, 4), 16));
    }

    @Test
    void aSessionHashesAsItsBytesInStandardOrder() {
        Token token = Token.of(UUID.fromString("00010203-0405-0607-0809-0a0b0c0d0e0f"));
        assertThat(HEX.formatHex(token.toBytes())).isEqualTo("72950631827607e2842812cc870dcae2");
    }

    @Property(seed = "1", tries = 100)
    void aTokenIsReadBackFromTheMiddleOfAKey(@ForAll long high, @ForAll long low) {
        Token token = new Token(high, low);
        byte[] key = KeyEncoding.concat(new byte[3], token.followedBy(new byte[] {7}));
        assertThat(Token.read(key, 3, false)).isEqualTo(token);
        assertThat(key).hasSize(3 + 16 + 1).endsWith(7);
    }

    @Property(seed = "1", tries = 100)
    void bucketsFollowEachOtherWithoutAGap(@ForAll @IntRange(min = 1, max = BucketRange.BUCKETS - 1) int bucket) {
        Token first = Token.firstIn(bucket);
        assertThat(first.bucket()).isEqualTo(bucket);
        assertThat(first.low()).isZero();
        assertThat(new Token(first.high() - 1, -1).bucket()).isEqualTo(bucket - 1);
    }
}
