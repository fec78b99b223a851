package org.ostraca.cluster.membership.hazelcast;

import static org.assertj.core.api.Assertions.assertThat;

import com.hazelcast.instance.BuildInfoProvider;
import org.junit.jupiter.api.Test;

class VersionTest {
    @Test
    void hazelcastStaysOnTheMinorVersionOfTheLastRelease() {
        assertThat(BuildInfoProvider.getBuildInfo().getVersion())
                .as(
                        "Hazelcast refuses a member of another minor version, so with this one no cluster could be upgraded one process at a time")
                .startsWith("5.7.");
    }
}
