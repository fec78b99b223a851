package org.ostraca.simulation.checker;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Demands that one thing precede another. */
final class Precedence<T> {
    private final Map<T, List<T>> successors = new LinkedHashMap<>();

    void add(T earlier, T later) {
        successors.computeIfAbsent(earlier, key -> new ArrayList<>()).add(later);
    }

    /** Empty if one order meets all demands. The search keeps its own stack, since a path is as long as the run. */
    List<T> cycle() {
        Set<T> cleared = new HashSet<>();
        Map<T, Iterator<T>> untried = new HashMap<>();
        List<T> path = new ArrayList<>();
        Iterator<T> roots = successors.keySet().iterator();
        while (!path.isEmpty() || roots.hasNext()) {
            Iterator<T> choices = path.isEmpty() ? roots : requireNonNull(untried.get(path.get(path.size() - 1)));
            if (!choices.hasNext()) {
                T done = path.remove(path.size() - 1);
                untried.remove(done);
                cleared.add(done);
                continue;
            }
            T next = choices.next();
            if (untried.containsKey(next)) {
                return path.subList(path.indexOf(next), path.size());
            }
            if (!cleared.contains(next)) {
                path.add(next);
                untried.put(next, successors.getOrDefault(next, List.of()).iterator());
            }
        }
        return List.of();
    }
}
