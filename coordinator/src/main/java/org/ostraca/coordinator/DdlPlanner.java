package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Provisional;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.protocol.Ddl;

/** Checks a client's change against the catalog and turns it into a job's first step. It holds the job's locks. */
final class DdlPlanner {
    private final CatalogLeader catalogLeader;
    private final Catalog catalog;
    private final NewCollections newCollections;
    private final IndexPlanner indexes;
    private final GlobalIndexPlanner globalIndexes;
    private final PlacementPlanner placements;
    private final ProvisionalPlanner provisionals;
    final DraftPlanner drafts;

    DdlPlanner(CatalogLeader catalogLeader) {
        this.catalogLeader = catalogLeader;
        catalog = catalogLeader.catalog;
        newCollections = new NewCollections(catalogLeader);
        indexes = new IndexPlanner(catalogLeader, newCollections);
        globalIndexes = new GlobalIndexPlanner(catalogLeader, newCollections);
        placements = new PlacementPlanner(catalogLeader, newCollections);
        provisionals = new ProvisionalPlanner(catalogLeader, this, indexes);
        drafts = new DraftPlanner(catalogLeader, newCollections);
    }

    Transition plan(Ddl ddl) {
        if (ddl instanceof Ddl.OfCluster change) {
            return new ClusterPlanner(catalogLeader).plan(change);
        }
        if (ddl instanceof Ddl.CommitDrafts commit) {
            return drafts.plan(commit);
        }
        drafts.checkNotRevived(ddl);
        if (ddl instanceof Ddl.InTransaction create) {
            return provisionals.create(create);
        }
        if (ddl instanceof Ddl.BeginCommit commit) {
            return provisionals.beginCommit(commit);
        }
        if (ddl instanceof Ddl.Settle settle) {
            return provisionals.settle(settle);
        }
        if (ddl instanceof Ddl.DropDatabase drop) {
            return dropDatabase(drop);
        }
        if (ddl instanceof Ddl.Drop && ddl.namespace().listsViews()) {
            return drop(catalog.collections(ddl.namespace().database()).stream()
                    .filter(collection ->
                            collection.isView() || collection.namespace().listsViews())
                    .toList());
        }
        CollectionDefinition existing = catalog.collection(ddl.namespace());
        if (ddl instanceof Ddl.Create create) {
            return create(create, existing);
        }
        if (ddl instanceof Ddl.CreateDraft draft) {
            return ProvisionalPlanner.marked(createLike(draft), new Provisional(draft.namespace(), null, null));
        }
        if (ddl instanceof Ddl.CreateGlobalIndex index) {
            return globalIndexes.create(index);
        }
        if (ddl instanceof Ddl.Drop) {
            globalIndexes.checkNotFollowed(ddl.namespace());
            return drop(existing == null ? List.of() : List.of(existing));
        }
        if (ddl instanceof Ddl.CreateIndexes create) {
            return indexes.create(create, existing);
        }
        if (ddl instanceof Ddl.Shard shard) {
            return placements.shard(shard, existing);
        }
        if (existing == null) {
            throw ddl.namespace().notFound();
        }
        if (ddl instanceof Ddl.SetQuota set) {
            return setQuota(existing.stored(), set.options());
        }
        if (!(ddl instanceof Ddl.DropIndexes) && !existing.isView()) {
            existing.writable();
        }
        if (ddl instanceof Ddl.Modify modify) {
            return new ModificationPlanner(catalogLeader, modify, existing).plan();
        }
        if (ddl instanceof Ddl.DropIndexes drop) {
            return indexes.drop(drop.selector(), existing.stored());
        }
        if (ddl instanceof Ddl.Rename rename) {
            return rename(rename, existing.stored());
        }
        return ddl instanceof Ddl.Gather gather
                ? placements.gather(gather, existing.stored())
                : placements.reshard((Ddl.Reshard) ddl, existing);
    }

    private Transition create(Ddl.Create create, @Nullable CollectionDefinition existing) {
        if (existing == null) {
            return create.options().containsKey("viewOn")
                    ? createView(create)
                    : Transition.redefine(newCollections.unsharded(create.namespace(), create.options()), Outcome.OK);
        }
        if (!create.implicit() && !existing.options().equals(create.options())) {
            throw ErrorCode.NAMESPACE_EXISTS.error(
                    "The collection " + create.namespace() + " already exists with other options: "
                            + existing.options().toJson());
        }
        return Transition.unchanged(RawDocument.EMPTY);
    }

    /** As on MongoDB, a database's first view brings the collection that lists them. */
    private Transition createView(Ddl.Create create) {
        CollectionDefinition view = newCollections.view(create.namespace(), create.options());
        Namespace list = new Namespace(create.namespace().database(), Namespace.VIEWS);
        if (catalog.collection(list) != null || create.namespace().isDraft()) {
            return Transition.redefine(view, Outcome.OK);
        }
        Transition listing = Transition.redefine(newCollections.unsharded(list, RawDocument.EMPTY), Outcome.OK);
        return new Transition(
                List.of(new CatalogChange.PutCollection(view), listing.changes().get(0)), listing.next());
    }

    private Transition createLike(Ddl.CreateDraft like) {
        CollectionDefinition model = catalog.collection(like.model());
        CollectionDefinition created = model != null && model.isSharded()
                ? newCollections.placed(like.namespace(), model.placement(), model.options())
                : newCollections.unsharded(
                        like.namespace(),
                        model == null ? RawDocument.EMPTY : model.stored().options());
        return Transition.redefine(
                created.withIndexes(created.version(), model == null ? List.of() : model.indexes()), Outcome.OK);
    }

    private static boolean areAlike(CollectionDefinition one, CollectionDefinition other) {
        return one.options().equals(other.options())
                && one.indexSpecs().equals(other.indexSpecs())
                && (one.placement().equals(other.placement()) || !(one.isSharded() || other.isSharded()));
    }

    private Transition dropDatabase(Ddl.DropDatabase request) {
        List<CollectionDefinition> collections = catalog.collections(request.database());
        return drop(
                collections,
                collections.isEmpty()
                        ? List.of()
                        : List.of(new Announcement(Announcement.Kind.DROP_DATABASE, request.namespace(), null)));
    }

    private static Transition drop(List<CollectionDefinition> collections) {
        return drop(collections, List.of());
    }

    private static Transition drop(List<CollectionDefinition> collections, List<Announcement> afterwards) {
        List<CatalogChange> changes = new ArrayList<>();
        List<Job.Assignment> drops = new ArrayList<>();
        for (CollectionDefinition collection : collections) {
            changes.add(new CatalogChange.RemoveCollection(collection.namespace()));
            List<Announcement> news = new ArrayList<>();
            if (!collection.isView()) {
                news.add(new Announcement(Announcement.Kind.DROP, collection.namespace(), null));
            }
            if (drops.size() == collections.size() - 1) {
                news.addAll(afterwards);
            }
            drops.add(new Job.Assignment(collection, Phase.DROPPED, news));
        }
        return new Transition(changes, new Job.Publish(drops, Outcome.OK));
    }

    private Transition rename(Ddl.Rename rename, CollectionDefinition source) {
        if (rename.draft() && catalog.provisional(rename.namespace()) == null) {
            throw ErrorCode.EXCEEDED_TIME_LIMIT.error(
                    "The router was out of reach for so long that the output for " + rename.to() + " was given up");
        }
        if (rename.namespace().isDraft() || rename.to().isDraft()) {
            throw ErrorCode.INVALID_NAMESPACE.error("The names of drafts are reserved for restores");
        }
        rename.namespace().checkWritable();
        rename.to().checkWritable();
        globalIndexes.checkNotFollowed(rename.namespace());
        globalIndexes.checkNotFollowed(rename.to());
        if (rename.to().equals(rename.namespace())) {
            throw ErrorCode.ILLEGAL_OPERATION.error("A collection cannot be renamed to its own name");
        }
        List<Job.Assignment> assignments = new ArrayList<>();
        CollectionDefinition replaced = catalog.collection(rename.to());
        if (replaced != null) {
            if (rename.draft() && !areAlike(source, replaced)) {
                throw ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error("The options, indexes or shard key of "
                        + rename.to() + " changed meanwhile, so it was not replaced");
            }
            if (!rename.dropTarget() || replaced.isView()) {
                throw ErrorCode.NAMESPACE_EXISTS.error(
                        rename.to() + " already exists: dropTarget: true replaces a collection, but not a view");
            }
            assignments.add(new Job.Assignment(replaced.writable(), Phase.DROPPED));
        }
        CollectionDefinition renamed = source.withName(catalogLeader.nextNumber(), rename.to());
        // The fence puts the announcement between the writes under the old name and those under the new.
        assignments.add(new Job.Assignment(
                source,
                Phase.FENCED,
                List.of(new Announcement(Announcement.Kind.RENAME, rename.namespace(), rename.to()))));
        assignments.add(new Job.Assignment(renamed, Phase.OPEN));
        return new Transition(
                List.of(
                        new CatalogChange.RemoveCollection(rename.namespace()),
                        new CatalogChange.PutCollection(renamed)),
                new Job.Publish(assignments, Outcome.OK));
    }

    /** A new version of the topology wakes the balancer, which adds the shards that a budget needs. */
    private Transition setQuota(CollectionDefinition existing, BsonDocument options) {
        Quota quota = existing.quota().with(options);
        quota.checkFits(catalog.topology(), existing.placement());
        Transition redefined = Transition.redefine(existing.withQuota(catalogLeader.nextNumber(), quota), Outcome.OK);
        return new Transition(redefined.changes(), UnaryOperator.identity(), redefined.next());
    }
}
