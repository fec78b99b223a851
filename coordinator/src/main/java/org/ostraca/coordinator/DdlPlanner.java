package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Provisional;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.DdlVisitor;

/** Checks a client's change against the catalog and turns it into a job's first step. It holds the job's locks. */
final class DdlPlanner implements DdlVisitor<Transition> {
    private final CatalogLeader catalogLeader;
    private final Catalog catalog;
    private final NewCollections newCollections;
    private final IndexPlanner indexes;
    private final GlobalIndexPlanner globalIndexes;
    private final PlacementPlanner placements;
    private final ClusterPlanner cluster;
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
        cluster = new ClusterPlanner(catalogLeader);
    }

    Transition plan(Ddl ddl) {
        if (!(ddl instanceof Ddl.OfCluster || ddl instanceof Ddl.CommitDrafts)) {
            drafts.checkNotRevived(ddl);
        }
        if (!(ddl instanceof Ddl.ChangeRoutine)) {
            ddl.namespace().checkNotProcedures();
        }
        return ddl.accept(this);
    }

    @Override
    public Transition changeAccess(Ddl.ChangeAccess ddl) {
        return cluster.changeAccess(ddl);
    }

    @Override
    public Transition addShard(Ddl.AddShard ddl) {
        return cluster.add(null);
    }

    @Override
    public Transition removeShard(Ddl.RemoveShard ddl) {
        return cluster.remove(ddl.shard());
    }

    @Override
    public Transition drainNode(Ddl.DrainNode ddl) {
        return new DrainPlanner(catalogLeader.env.await(catalogLeader.surveyor.survey())).plan(ddl);
    }

    @Override
    public Transition setParameter(Ddl.SetParameter ddl) {
        return cluster.set(ddl);
    }

    @Override
    public Transition steer(Ddl.Steer ddl) {
        return Transition.reshape(
                topology -> topology.withSteering(ddl.removed(), ddl.added()), Transition.end(Outcome.OK));
    }

    @Override
    public Transition commitDrafts(Ddl.CommitDrafts ddl) {
        return drafts.plan(ddl);
    }

    @Override
    public Transition inTransaction(Ddl.InTransaction ddl) {
        return provisionals.create(ddl);
    }

    @Override
    public Transition beginCommit(Ddl.BeginCommit ddl) {
        return provisionals.beginCommit(ddl);
    }

    @Override
    public Transition settle(Ddl.Settle ddl) {
        return provisionals.settle(ddl);
    }

    @Override
    public Transition createDraft(Ddl.CreateDraft ddl) {
        return ProvisionalPlanner.marked(createLike(ddl), new Provisional(ddl.namespace(), null, null));
    }

    @Override
    public Transition createGlobalIndex(Ddl.CreateGlobalIndex ddl) {
        return globalIndexes.create(ddl);
    }

    @Override
    public Transition drop(Ddl.Drop ddl) {
        if (ddl.namespace().listsViews()) {
            return drop(
                    catalog.collections(ddl.namespace().database()).stream()
                            .filter(collection -> collection.kind() instanceof CollectionKind.View
                                    || collection.namespace().listsViews())
                            .toList(),
                    List.of());
        }
        globalIndexes.checkNotFollowed(ddl.namespace());
        CollectionDefinition existing = catalog.collection(ddl.namespace());
        return drop(existing == null ? List.of() : List.of(existing), List.of());
    }

    @Override
    public Transition createIndexes(Ddl.CreateIndexes ddl) {
        return indexes.create(ddl, catalog.collection(ddl.namespace()));
    }

    @Override
    public Transition shard(Ddl.Shard ddl) {
        return placements.shard(ddl, catalog.collection(ddl.namespace()));
    }

    @Override
    public Transition setQuota(Ddl.SetQuota ddl) {
        return setQuota(existing(ddl).stored(), ddl.options());
    }

    @Override
    public Transition modify(Ddl.Modify ddl) {
        return new ModificationPlanner(catalogLeader, ddl, changeable(ddl)).plan();
    }

    @Override
    public Transition dropIndexes(Ddl.DropIndexes ddl) {
        return indexes.drop(ddl, existing(ddl).stored());
    }

    @Override
    public Transition rename(Ddl.Rename ddl) {
        if (ddl.draft() && catalog.provisional(ddl.namespace()) == null) {
            throw ErrorCode.EXCEEDED_TIME_LIMIT.error(
                    "The router was out of reach for so long that the output for " + ddl.to() + " was given up");
        }
        return rename(ddl, existing(ddl).writable());
    }

    @Override
    public Transition gather(Ddl.Gather ddl) {
        return placements.gather(ddl, existing(ddl).writable());
    }

    @Override
    public Transition reshard(Ddl.Reshard ddl) {
        return placements.reshard(ddl, changeable(ddl));
    }

    @Override
    public Transition convertToCapped(Ddl.ConvertToCapped ddl) {
        globalIndexes.checkNotFollowed(ddl.namespace());
        return placements.convertToCapped(
                existing(ddl).writable().identified("a cap").withoutTriggers("convertToCapped"), ddl.maxBytes());
    }

    @Override
    public Transition refine(Ddl.Refine ddl) {
        return placements.refine(ddl, changeable(ddl));
    }

    @Override
    public Transition changeRanges(Ddl.ChangeRanges ddl) {
        return new RangePlanner(catalogLeader, newCollections, ddl.namespace()).plan(ddl.change());
    }

    @Override
    public Transition setShardZone(Ddl.SetShardZone ddl) {
        return cluster.setZone(ddl);
    }

    @Override
    public Transition giveFirstBucket(Ddl.GiveFirstBucket ddl) {
        return cluster.giveFirstBucket(ddl.shard());
    }

    @Override
    public Transition changeRoutine(Ddl.ChangeRoutine ddl) {
        CollectionDefinition changed = new RoutinePlanner(catalogLeader, newCollections).plan(ddl);
        if (ddl.namespace().holdsProcedures() && changed.routines().isEmpty()) {
            globalIndexes.checkNotFollowed(ddl.namespace());
            return drop(List.of(changed), List.of());
        }
        return Transition.redefine(changed, Outcome.OK);
    }

    private CollectionDefinition existing(Ddl ddl) {
        CollectionDefinition existing = catalog.collection(ddl.namespace());
        if (existing == null) {
            throw ddl.namespace().notFound();
        }
        return existing;
    }

    /** A view, or a collection that is no global index. */
    private CollectionDefinition changeable(Ddl ddl) {
        CollectionDefinition existing = existing(ddl);
        return existing.kind().isStored() ? existing.writable() : existing;
    }

    @Override
    public Transition create(Ddl.Create create) {
        CollectionDefinition existing = catalog.collection(create.namespace());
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
        if (model != null) {
            model.withoutTriggers("$out");
        }
        CollectionDefinition created = model != null && model.isSharded()
                ? newCollections.placed(like.namespace(), model.placement(), model.options())
                : newCollections.unsharded(
                        like.namespace(),
                        model == null ? like.options() : model.stored().options());
        return Transition.redefine(
                model == null
                        ? created
                        : created.withIndexes(created.version(), model.indexes())
                                .withRanges(model.ranges()),
                Outcome.OK);
    }

    private static boolean areAlike(CollectionDefinition one, CollectionDefinition other) {
        return one.options().equals(other.options())
                && one.routines().equals(other.routines())
                && one.indexSpecs().equals(other.indexSpecs())
                && (one.placement().equals(other.placement()) || !(one.isSharded() || other.isSharded()));
    }

    @Override
    public Transition dropDatabase(Ddl.DropDatabase request) {
        List<CollectionDefinition> collections = catalog.collections(request.database());
        return drop(
                collections,
                collections.isEmpty()
                        ? List.of()
                        : List.of(new Announcement(Announcement.Kind.DROP_DATABASE, request.namespace(), null, null)));
    }

    private static Transition drop(List<CollectionDefinition> collections, List<Announcement> afterwards) {
        List<CatalogChange> changes = new ArrayList<>();
        List<Job.Assignment> drops = new ArrayList<>();
        for (CollectionDefinition collection : collections) {
            changes.add(new CatalogChange.RemoveCollection(collection.namespace()));
            List<Announcement> news = new ArrayList<>();
            if (collection.kind().isStored()) {
                news.add(Announcement.drop(collection));
            }
            if (drops.size() == collections.size() - 1) {
                news.addAll(afterwards);
            }
            drops.add(new Job.Assignment(collection, Phase.DROPPED, news));
        }
        return new Transition(changes, new Job.Publish(drops, Outcome.OK));
    }

    private Transition rename(Ddl.Rename rename, CollectionDefinition source) {

        if (rename.namespace().isDraft() || rename.to().isDraft()) {
            throw ErrorCode.INVALID_NAMESPACE.error("The names of drafts are reserved for restores");
        }
        rename.namespace().checkWritable();
        rename.to().checkWritable();
        newCollections.checkDatabaseCase(rename.to());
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
            if (!rename.dropTarget() || !replaced.kind().isStored()) {
                throw ErrorCode.NAMESPACE_EXISTS.error(
                        rename.to() + " already exists: dropTarget: true replaces a collection, but not a view");
            }
            assignments.add(new Job.Assignment(replaced.writable(), Phase.DROPPED));
        }
        CollectionDefinition renamed = source.withName(catalogLeader.nextNumber(), rename.to());
        // The fence puts the announcement between the writes under the old name and those under the new.
        assignments.add(
                new Job.Assignment(source, Phase.FENCED, List.of(Announcement.rename(source, rename.to(), replaced))));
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
