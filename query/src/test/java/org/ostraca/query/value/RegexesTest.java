package org.ostraca.query.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.ostraca.base.error.ErrorCode;

class RegexesTest {
    @Test
    void theInterruptCheckStopsBacktracking() {
        Runnable expired = () -> {
            throw ErrorCode.MAX_TIME_MS_EXPIRED.error("Out of time");
        };
        assertThatThrownBy(() -> Regexes.contains(Regexes.compile("(.*a){25}b", ""), "a".repeat(60), expired))
                .hasMessage("Out of time");
    }

    @Test
    void aGroupRepeatsMoreOftenThanTheStackIsDeep() {
        assertThat(Regexes.contains(Regexes.compile("^(ab|c)*$", ""), "abc".repeat(20_000), () -> {}))
                .isTrue();
    }
}
