package org.ostraca.cluster.catalog;

import java.util.List;
import java.util.UUID;
import org.ostraca.base.name.Namespace;

/** One step of a catalog log entry. */
public sealed interface CatalogChange {
    /** Called by {@link Catalog#apply} alone. */
    void applyTo(Catalog catalog);

    record SetTopology(Topology topology) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.setTopology(this);
        }
    }

    record PutCollection(CollectionDefinition collection) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.putCollection(this);
        }
    }

    record RemoveCollection(Namespace namespace) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.removeCollection(this);
        }
    }

    /** It holds until the collection is confirmed or removed. */
    record PutProvisional(Provisional mark) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.putProvisional(this);
        }
    }

    record ConfirmCollection(Namespace namespace) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.confirmCollection(this);
        }
    }

    /** What had this name was dropped or renamed, at this time or before. */
    record Vacate(Namespace namespace, long time) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.vacate(this);
        }
    }

    /** It has no effect once the index is gone. */
    record PutIndexProgress(GlobalIndex.Progress progress) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.putIndexProgress(this);
        }
    }

    record ChangeAccess(long version, Access.Change change) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.changeAccess(this);
        }
    }

    record NoteRecovered(Recovery.Group group) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.noteRecovered(this);
        }
    }

    /** Groups that were noted since it was read stay. */
    record PutRecovery(Recovery recovery) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.putRecovery(this);
        }
    }

    record PutJob(Job job) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.putJob(this);
        }
    }

    record FinishJob(UUID id, Outcome outcome) implements CatalogChange {
        @Override
        public void applyTo(Catalog catalog) {
            catalog.finishJob(this);
        }
    }

    /** Changes that apply together: a log entry, or a whole catalog in a checkpoint. */
    record Batch(List<CatalogChange> changes) {}
}
