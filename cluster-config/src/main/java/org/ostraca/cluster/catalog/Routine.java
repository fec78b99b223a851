package org.ostraca.cluster.catalog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored procedure, or a trigger.
 *
 * @param when "before" or "after" for a trigger
 * @param on the operations that fire a trigger
 */
public record Routine(String name, String body, @Nullable String when, List<String> on) {
    public static final String BEFORE = "before";
    public static final String AFTER = "after";
    public static final String INSERT = "insert";
    public static final String UPDATE = "update";
    public static final String DELETE = "delete";
}
