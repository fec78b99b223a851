package org.ostraca.cluster.catalog;

import org.ostraca.base.name.Namespace;

import java.util.List;
import java.util.UUID;

/** One step of a catalog log entry. */
public sealed interface CatalogChange {
    record SetTopology(Topology topology) implements CatalogChange {}

    record PutCollection(CollectionDefinition collection) implements CatalogChange {}

    record RemoveCollection(Namespace namespace) implements CatalogChange {}

    /** It holds until the collection is confirmed or removed. */
    record PutProvisional(Provisional mark) implements CatalogChange {}

    record ConfirmCollection(Namespace namespace) implements CatalogChange {}

    /** What had this name was dropped or renamed, at this time or before. */
    record Vacate(Namespace namespace, long time) implements CatalogChange {}

    /** It has no effect once the index is gone. */
    record PutIndexProgress(GlobalIndex.Progress progress) implements CatalogChange {}

    record ChangeAccess(long version, Access.Change change) implements CatalogChange {}

    record PutJob(Job job) implements CatalogChange {}

    record FinishJob(UUID id, Outcome outcome) implements CatalogChange {}

    /** Changes that apply together: a log entry, or a whole catalog in a checkpoint. */
    record Batch(List<CatalogChange> changes) {}
}
