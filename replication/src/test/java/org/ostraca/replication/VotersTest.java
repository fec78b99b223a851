package org.ostraca.replication;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.name.Peer;

class VotersTest {
    private static List<Peer> peers(String ids) {
        return ids.chars().mapToObj(id -> new Peer(Character.toString(id), "")).toList();
    }

    @ParameterizedTest
    @CsvSource({
        "ab, '', ab",
        "abc, '', ''",
        "bc, '', ''",
        "abc, ab, ab",
        "bc, ab, ab",
        "ab, a, ab",
        "ab, b, ab",
        "a, ab, ab",
        "b, ab, ''",
        "ab, abc, ''",
        "abc, bc, ''"
    })
    void aPairIsTwoWithoutWhomNothingCommits(String after, String before, String pair) {
        assertThat(new Voters(peers(after), peers(before)).pairOf("a")).isEqualTo(peers(pair));
    }
}
