package org.ostraca.server.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ostraca.server.harness.ComposeService;

class ProcessMemoryTest {
    private static final long MACHINE = 16_000;

    @Test
    void aSizeIsReadAsPeopleWriteIt() {
        assertThat(Stream.of("2g", "2G", " 2 GB", "2GiB", "2048m", "12.8%"))
                .allMatch(text -> ProcessMemory.parse(text, MACHINE).megabytes() == 2_048);
        for (String bad : List.of("2", "2048", "-1g", "much", "100m", "17g", "101%")) {
            assertThatThrownBy(() -> ProcessMemory.parse(bad, MACHINE))
                    .isInstanceOf(BadOption.class)
                    .hasMessageContaining(bad);
        }
    }

    @ParameterizedTest
    @EnumSource
    void heapCacheAndBuffersLeaveRoomForTheJvm(ProcessMemory.Use use) {
        for (long budget : List.of(ProcessMemory.LEAST_MEGABYTES, 1_000L, 64_000L)) {
            ProcessMemory memory = new ProcessMemory(budget);
            long cache = use == ProcessMemory.Use.ROUTER ? 0 : memory.heapMegabytes(use) / 2;
            long limits = memory.jvmOptions(use).stream()
                    .mapToLong(option -> Long.parseLong(option.replaceAll("\\D", "")))
                    .sum();
            assertThat(limits + cache).isBetween(budget / 3, budget - 200);
        }
    }

    @Test
    void theOptionWinsOverTheVariableAndTheJvmsOwnOptionsOverBoth() {
        List<String> oneGigabyte = List.of("-Xmx344m", "-XX:MaxDirectMemorySize=258m");
        assertThat(Stream.of(
                        JvmOptions.of("", List.of("up", "--memory", "1g"), "2g", MACHINE),
                        JvmOptions.of("-Da=b", List.of("up", "--memory=1g", "--auth"), "", MACHINE),
                        JvmOptions.of("", List.of("up"), "1g", MACHINE)))
                .containsOnly(oneGigabyte);
        assertThat(JvmOptions.of("", List.of("up"), "", MACHINE)).startsWith("-Xmx3292m");
        assertThat(JvmOptions.of(" -XX:MaxRAMPercentage=10", List.of("up"), "1g", MACHINE))
                .isEmpty();
        assertThat(JvmOptions.of("-XX:MaxDirectMemorySize=1g", List.of("up"), "1g", MACHINE))
                .containsExactly("-Xmx344m");
    }

    @Test
    void theServicesOfComposeStayBelowTheMachine() throws IOException {
        assertThat(ComposeService.readAll().stream()
                        .filter(service -> !service.name().equals("secrets"))
                        .mapToLong(service -> ProcessMemory.parse(
                                        service.environment().getOrDefault("OSTRACA_MEMORY", "50%"), MACHINE)
                                .megabytes())
                        .sum())
                .isLessThan(MACHINE);
    }
}
