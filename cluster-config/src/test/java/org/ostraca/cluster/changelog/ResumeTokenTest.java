package org.ostraca.cluster.changelog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Comparator;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.From;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.time.Timestamps;

class ResumeTokenTest {
    /** Applications store tokens. */
    @Test
    void theTextIsFixedAndThatOfTheFirstFormatIsStillRead() {
        String rest = "0000000100000002" + "0000000000000003" + "7331" + "00";
        ResumeToken token = new ResumeToken(0x1_0000_0002L, 3, "s1", ResumeToken.Kind.PLAIN);
        assertThat(text(token)).isEqualTo("82" + rest + "00");
        assertThat(text(token.as(ResumeToken.Kind.ANNOUNCEMENT))).isEqualTo("82" + rest + "01");
        assertThat(text(token.as(ResumeToken.Kind.INVALIDATION))).isEqualTo("82" + rest + "02");
        assertThat(parse("01" + rest + "00")).isEqualTo(token);
    }

    @Property(seed = "1", tries = 200)
    void aTokenSurvivesItsText(@ForAll("tokens") ResumeToken token) {
        assertThat(ResumeToken.parse(token.toDocument())).isEqualTo(token);
    }

    @Property(seed = "1", tries = 100)
    void textsSortAsPositionsDo(@ForAll @Size(max = 20) List<@From("tokens") ResumeToken> tokens) {
        assertThat(tokens.stream()
                        .sorted(Comparator.comparing(ResumeTokenTest::text))
                        .toList())
                .isSorted();
    }

    @Property(seed = "1", tries = 200)
    void theStartOfATimeLiesBetweenItsEventsAndAllEarlierOnes(@ForAll("tokens") ResumeToken event) {
        assertThat(ResumeToken.before(event.time())).isLessThan(event);
        assertThat(ResumeToken.before(event.time() + 1)).isGreaterThan(event);
    }

    /** Few values, so that ties are common. Times from 2038 on are negative. */
    @Provide
    Arbitrary<ResumeToken> tokens() {
        return Combinators.combine(
                        Arbitraries.of(1L, 256L, Long.MAX_VALUE, Long.MIN_VALUE, Timestamps.LAST),
                        Arbitraries.of(0L, 255L, 1L << 40),
                        Arbitraries.of("", "shard-1", "shard-10", "shard-2"),
                        Arbitraries.of(ResumeToken.Kind.class))
                .as(ResumeToken::new);
    }

    @ParameterizedTest
    @CsvSource({
        "too short, 82 0000000000000001 0000000000000000 00",
        "half a byte, 82 0000000000000001 0000000000000000 0000 0",
        "not hexadecimal, 82 000000000000000G 0000000000000000 0000",
        "unknown format, 83 0000000000000001 0000000000000000 0000",
        "negative order, 82 0000000000000001 8000000000000000 0000",
        "unknown kind, 82 0000000000000001 0000000000000000 0003",
        "no zero after the name, 82 0000000000000001 0000000000000000 FF00"
    })
    void otherTextIsRefused(String fault, String text) {
        assertThatThrownBy(() -> parse(text.replace(" ", "")), fault).hasMessageContaining("not a resume token");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{}", "{_data: 1}"})
    void aDocumentWithoutTextIsRefused(String json) {
        assertThatThrownBy(() -> ResumeToken.parse(BsonDocument.parse(json)))
                .hasMessageContaining("not a resume token");
    }

    private static String text(ResumeToken token) {
        return token.toDocument().getString("_data").getValue();
    }

    private static ResumeToken parse(String text) {
        return ResumeToken.parse(new BsonDocument("_data", new BsonString(text)));
    }
}
