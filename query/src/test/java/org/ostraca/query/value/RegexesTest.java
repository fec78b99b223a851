package org.ostraca.query.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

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

    @Test
    void requiredTextRulesOutNoMatch() {
        List<String> parts = List.of(
                "a", "b", "K", "s", "ab", ".", "\\.", "*", "+", "?", "{0,2}", "^", "$", "|", "(a)", "(?i)", "(?-i)",
                "(?#c)", "[ab]", "\\b", "\\w", "\\x61", "\\Qa\\E", " ", "é");
        Random random = new Random(5);
        int ruledOut = 0;
        for (int round = 0; round < 20_000; round++) {
            String source = random.ints(1 + random.nextInt(5), 0, parts.size())
                    .mapToObj(parts::get)
                    .collect(Collectors.joining());
            String options = List.of("", "i", "x").get(random.nextInt(3));
            Pattern pattern;
            try {
                pattern = Regexes.compile(source, options);
            } catch (OstracaException malformed) {
                continue;
            }
            RequiredText required = RequiredText.of(source, options);
            for (int i = 0; i < 8; i++) {
                String text = random.ints(random.nextInt(6), 0, 11)
                        .mapToObj(at -> "aabAk\u212a\u017fS. é".substring(at, at + 1))
                        .collect(Collectors.joining());
                if (!required.mayOccurIn(text)) {
                    ruledOut++;
                    assertThat(Regexes.contains(pattern, text, () -> {}))
                            .as("/%s/%s on %s", source, options, text)
                            .isFalse();
                }
            }
        }
        assertThat(ruledOut).isGreaterThan(5_000);
    }
}
