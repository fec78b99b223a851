package org.ostraca.coordinator;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CollectionDefinition;

/** Checks that a view does not read itself, however indirectly, and does not stand on too many others. */
final class ViewGraph {
    private static final int MAX_DEPTH = 20;

    private final Map<String, Set<String>> sources = new HashMap<>();
    private final Map<String, Integer> depths = new HashMap<>();
    private final Set<String> onPath = new LinkedHashSet<>();

    private ViewGraph() {}

    /** Checks the database's views as they would be with this one. */
    static void check(CollectionDefinition view, Catalog catalog) {
        checkAll(Stream.concat(
                        catalog.listed(view.namespace().database()).stream()
                                .filter(other -> !other.namespace().equals(view.namespace())),
                        Stream.of(view))
                .toList());
    }

    /** Checks the views among the collections of one database. */
    static void checkAll(List<CollectionDefinition> collections) {
        ViewGraph graph = new ViewGraph();
        Map<String, CollectionDefinition> views = collections.stream()
                .filter(collection -> !collection.kind().sources().isEmpty())
                .collect(Collectors.toMap(view -> view.namespace().collection(), view -> view));
        views.values().forEach(graph::add);
        graph.sources.keySet().forEach(graph::depth);
        for (CollectionDefinition view : views.values()) {
            for (String source : view.kind().sources()) {
                CollectionDefinition other = views.get(source);
                if (other != null && !other.collation().equals(view.collation())) {
                    throw ErrorCode.OPTION_NOT_SUPPORTED_ON_VIEW.error("The views " + view.namespace() + " and "
                            + other.namespace() + " depend on each other, so they need the same collation");
                }
            }
        }
    }

    private void add(CollectionDefinition view) {
        sources.put(view.namespace().collection(), view.kind().sources());
    }

    private int depth(String name) {
        Integer known = sources.containsKey(name) ? depths.get(name) : Integer.valueOf(0);
        if (known != null) {
            return known;
        }
        if (!onPath.add(name)) {
            throw ErrorCode.GRAPH_CONTAINS_CYCLE.error("The view '" + name + "' would read itself, through " + onPath);
        }
        int depth = 1
                + sources.getOrDefault(name, Set.of()).stream()
                        .mapToInt(this::depth)
                        .max()
                        .orElse(0);
        if (depth > MAX_DEPTH) {
            throw ErrorCode.VIEW_DEPTH_LIMIT_EXCEEDED.error("At most " + MAX_DEPTH + " views can stand on one another");
        }
        onPath.remove(name);
        depths.put(name, depth);
        return depth;
    }
}
