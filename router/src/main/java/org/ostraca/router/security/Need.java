package org.ostraca.router.security;

import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Access;

/** One action on one resource, which a command takes. */
public record Need(String action, Access.Resource resource) {
    public static final Need EVERYTHING = new Need(Roles.ANY_ACTION, Access.Resource.ANYTHING);

    public static Need onCluster(String action) {
        return new Need(action, Access.Resource.CLUSTER);
    }

    /** The empty name is every database. */
    public static Need onDatabase(String action, String database) {
        return new Need(action, Access.Resource.of(database, ""));
    }

    public static Need on(String action, Namespace namespace) {
        return new Need(
                action,
                Access.Resource.of(namespace.database(), namespace.backing().collection()));
    }

    @Override
    public String toString() {
        if (resource.kind() != Access.Resource.Kind.DATA) {
            return action + " on the cluster";
        }
        return action + " on " + (resource.database().isEmpty() ? "every database" : resource.database())
                + (resource.collection().isEmpty() ? "" : "." + resource.collection());
    }
}
