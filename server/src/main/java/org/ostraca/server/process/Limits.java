package org.ostraca.server.process;

import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;

/** The ranges of the numbers on a command line. */
public final class Limits {
    public static final int MAX_PORT = 65_535;
    public static final int MAX_SHARDS = Topology.MAX_SHARDS;
    public static final int MAX_REPLICAS = ReplicaGroup.MAX_REPLICAS;

    private Limits() {}

    public static int within(String option, int value, int least, int most) {
        if (value < least || value > most) {
            throw new BadOption(option + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }
}
