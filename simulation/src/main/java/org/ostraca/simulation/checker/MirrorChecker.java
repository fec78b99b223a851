package org.ostraca.simulation.checker;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A change stream has each committed change once and in order, nothing else, and rebuilds its collection. */
public final class MirrorChecker {
    /** A write gives its document a new stamp. A deletion is known by the negative of the stamp that it removed. */
    public record Change(int key, int stamp) {}

    /** A document's version starts at one and rises with each write. */
    public record Version(int stamp, int number) {}

    /** Without a version, it is a deletion. */
    public record Event(long time, int key, @Nullable Version version) {}

    private MirrorChecker() {}

    /** A write lists all the changes of its transaction. A deletion with an unknown outcome has the stamp zero. */
    public static List<String> check(List<Op<List<Change>>> writes, List<Event> events, Map<Integer, Version> stored) {
        List<String> anomalies = new ArrayList<>();
        Map<Integer, Version> mirror = new HashMap<>();
        Set<Change> seen = new HashSet<>();
        long time = 0;
        for (Event event : events) {
            Version after = event.version;
            Version before = after == null ? mirror.remove(event.key) : mirror.put(event.key, after);
            boolean follows = after == null ? before != null : after.number == (before == null ? 1 : before.number + 1);
            if (!follows || event.time < time) {
                anomalies.add("Out of order, after " + before + " and the time " + time + ": " + event);
            } else if (!seen.add(new Change(event.key, after == null ? -requireNonNull(before).stamp : after.stamp))) {
                anomalies.add("A change came twice: " + event);
            }
            time = event.time;
        }
        for (Op<List<Change>> write : writes) {
            long found = write.value().stream().filter(seen::remove).count();
            if (!write.allows(found, write.value().size())) {
                anomalies.add("The stream has " + found + " of the changes of " + write);
            }
        }
        List<Change> unsure = new ArrayList<>(writes.stream()
                .filter(write -> !write.failed())
                .flatMap(write -> write.value().stream())
                .filter(change -> change.stamp == 0)
                .toList());
        for (Change change : seen) {
            if (change.stamp > 0 || !unsure.remove(new Change(change.key, 0))) {
                anomalies.add("Nobody made " + change);
            }
        }
        if (!mirror.equals(stored)) {
            anomalies.add("The mirror is " + mirror + ", and the collection " + stored);
        }
        return anomalies;
    }
}
