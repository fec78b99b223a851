package org.ostraca.server.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.ostraca.simulation.workload.Move;

/** A short run of the fault suite. {@code -Dfaults.seed} repeats one. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "The proxies need /proc and more than one loopback address")
@Tag("long")
class FaultIT {
    @Test
    void noWorkloadSeesAnAnomaly() throws IOException {
        long seed = Long.getLong("faults.seed", new Random().nextInt(1_000_000));
        List<Fault> faults = List.of(
                Fault.KILL_ROUTER_BEFORE_DECISION, Fault.KILL_NODE_AFTER_DECISION, Fault.CUT_ONE_WAY, Fault.JUMP_CLOCK);
        FaultRun.Plan plan = new FaultRun.Plan(seed, Duration.ZERO, faults, List.of(Move.RESHARD), "rocksdb");
        assertThat(FaultRun.run(plan, Path.of("target")))
                .as("anomalies with seed " + seed)
                .isEmpty();
    }
}
