package org.ostraca.tools.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZonedDateTime;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimesTest {
    private static final ZonedDateTime NOW = ZonedDateTime.parse("2026-12-29T14:00+02:00[Europe/Athens]");

    @ParameterizedTest
    @CsvSource({
        "2026-12-29T10:15:00Z, 10:15:00",
        "2026-12-29 11:15 +01:00, 10:15:00",
        "2026-12-29t9:15:30.5+0000, 09:15:30.5",
        "2026-12-29 12:15, 10:15:00",
        "2026-12-29 10:15 utc, 10:15:00",
        "2026-12-29 11:15 Europe/Paris, 10:15:00",
        "10 minutes ago, 11:50:00",
        "an hour ago, 11:00:00",
        "90s ago, 11:58:30",
        "1h30m ago, 10:30:00",
        "1 hour and 5 minutes ago, 10:55:00",
        "12:15, 10:15:00",
        "2026-12-29 UTC, 00:00:00",
        "today 10:15:30 UTC, 10:15:30",
        "Yesterday 23:30 -02:00, 01:30:00",
        "2026-12-29T11:15+01:00[Europe/Paris], 10:15:00"
    })
    void aTimeIsTakenAsItIsTyped(String typed, String utc) {
        assertThat(Times.moment(typed, NOW).toInstant()).isEqualTo(Instant.parse("2026-12-29T" + utc + "Z"));
    }

    @ParameterizedTest
    @CsvSource({
        "yesterday, is no time",
        "2026-13-01 10:00, is no time",
        "2026-12-29 10:00 PM, is no time",
        "2 months ago, is no duration",
        "1M ago, is no duration",
        "2026-12-29-10:15, is no time",
        "2026-10-25 03:30, give an offset"
    })
    void anUnclearTimeIsRefused(String typed, String cause) {
        assertThatThrownBy(() -> Times.moment(typed, NOW)).hasMessageContaining(cause);
    }
}
