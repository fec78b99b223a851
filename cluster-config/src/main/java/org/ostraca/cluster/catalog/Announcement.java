package org.ostraca.cluster.catalog;

import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;

/** A change of definitions that change streams report. Only a rename has {@code to}. */
public record Announcement(
        Kind kind, Namespace namespace, @Nullable Namespace to) {
    public enum Kind {
        DROP,
        RENAME,
        DROP_DATABASE
    }
}
