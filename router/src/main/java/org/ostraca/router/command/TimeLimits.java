package org.ostraca.router.command;

import java.util.List;
import java.util.Set;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.routing.Cluster;

/** A command's time limit: its own, or for a read the cluster's {@code defaultMaxTimeMS}. */
final class TimeLimits {
    private static final Set<String> READS = Set.of("find", "aggregate", "count", "distinct", "dbHash");
    private static final List<String> UNLIMITED_STAGES = List.of("$out", "$merge", "$changeStream");

    private TimeLimits() {}

    /** In milliseconds, and zero for none. */
    static long of(Cluster cluster, Command command, Arguments arguments) {
        long standard = READS.contains(command.name()) ? cluster.client().knownSetting(Setting.DEFAULT_MAX_TIME) : 0;
        boolean applies = standard != 0
                && arguments.documents("pipeline").stream()
                        .noneMatch(stage -> UNLIMITED_STAGES.stream().anyMatch(stage::containsKey));
        return arguments.number("maxTimeMS", applies ? standard : 0);
    }
}
