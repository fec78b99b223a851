package org.ostraca.shard.layout;

import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.placement.Placement;

/** What the events of a collection say about it, from some time on. It outlives the collection in the change log. A global index's are hidden. */
public record Naming(Namespace namespace, Placement placement, boolean hidden) {
    public static Naming of(CollectionDefinition collection) {
        return new Naming(collection.namespace(), collection.placement(), collection.globalIndex() != null);
    }
}
