package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.protocol.Ddl;

/** Gives a restore's {@linkplain Namespace#isDraft drafts} in one database their real names, in one change of the catalog. */
record DraftPlanner(CatalogLeader catalogLeader, NewCollections newCollections) {
    /** A write must not bring back a draft that was given up, since that would pass for the whole one. */
    void checkNotRevived(Ddl ddl) {
        boolean explicit = (ddl instanceof Ddl.Create create && !create.implicit())
                || ddl instanceof Ddl.CreateGlobalIndex
                || ddl instanceof Ddl.Settle
                || ddl instanceof Ddl.Drop;
        if (!explicit && ddl.namespace().isDraft() && catalogLeader.catalog.collection(ddl.namespace()) == null) {
            throw gone(ddl.namespace());
        }
    }

    private static OstracaException gone(Namespace draft) {
        return ErrorCode.NAMESPACE_NOT_FOUND.error("The draft " + draft
                + " is gone: its database was dropped, or its maker was out of reach for too long");
    }

    /** Refuses here or never: the job cannot be undone. */
    Transition plan(Ddl.CommitDrafts request) {
        Set<Namespace> drafts = new HashSet<>();
        Set<Namespace> targets = new HashSet<>();
        for (Job.Renaming each : request.renamings()) {
            if (!each.draft().isDraft()
                    || each.to().isDraft()
                    || !drafts.add(each.draft())
                    || !targets.add(each.to())) {
                throw ErrorCode.BAD_VALUE.error(
                        "Each draft takes one name that is no draft's, unlike " + each.draft() + " and " + each.to());
            }
            each.to().checkWritable();
            if (catalogLeader.catalog.collection(each.draft()) == null) {
                throw gone(each.draft());
            }
            if (!request.dropTargets() && catalogLeader.catalog.collection(each.to()) != null) {
                throw ErrorCode.NAMESPACE_EXISTS.error(each.to() + " already exists");
            }
        }
        List<CollectionDefinition> afterwards = new ArrayList<>();
        for (CollectionDefinition present :
                catalogLeader.catalog.collections(request.namespace().database())) {
            Namespace name = present.namespace();
            GlobalIndex index = present.globalIndex();
            if (targets.contains(name)) {
                continue;
            }
            if (index != null
                    && (targets.contains(index.source()) || drafts.contains(name) != drafts.contains(index.source()))) {
                throw ErrorCode.OPERATION_FAILED.error(
                        index.source() + " is the source of the global index " + name + ": drop that first");
            }
            if (!name.isDraft()) {
                afterwards.add(present);
            }
        }
        request.renamings().forEach(each -> afterwards.add(draftOf(each).withName(0, each.to())));
        ViewGraph.checkAll(afterwards);
        return Transition.to(new Job.CommitDrafts(request.renamings()));
    }

    private CollectionDefinition draftOf(Job.Renaming renaming) {
        return requireNonNull(catalogLeader.catalog.collection(renaming.draft()));
    }

    /** Every old collection stops serving before a new one starts, so nobody reads a new one and then an old one. */
    Transition commit(Job.CommitDrafts job) {
        Map<Namespace, Namespace> names = new HashMap<>();
        job.renamings().forEach(each -> names.put(each.draft(), each.to()));
        List<GlobalIndex.Progress> indexes = takeOverGlobalIndexes(names);
        List<CatalogChange> changes = new ArrayList<>();
        List<Job.Assignment> closing = new ArrayList<>();
        List<Job.Assignment> opening = new ArrayList<>();
        for (Job.Renaming each : job.renamings()) {
            CollectionDefinition draft = draftOf(each);
            CollectionDefinition renamed = draft.withName(catalogLeader.nextNumber(), each.to());
            GlobalIndex index = draft.globalIndex();
            if (index != null) {
                renamed = renamed.asGlobalIndex(
                        new GlobalIndex(requireNonNull(names.get(index.source())), index.projection()));
            }
            boolean announced = index == null && draft.kind().isStored();
            CollectionDefinition old = catalogLeader.catalog.collection(each.to());
            if (old != null) {
                changes.add(new CatalogChange.RemoveCollection(each.to()));
                closing.add(new Job.Assignment(
                        old,
                        Phase.DROPPED,
                        announced || !old.kind().isStored() ? List.of() : List.of(Announcement.drop(old))));
            }
            if (announced) {
                opening.add(
                        new Job.Assignment(draft, Phase.FENCED, List.of(Announcement.rename(draft, each.to(), old))));
            }
            opening.add(new Job.Assignment(renamed, Phase.OPEN));
            changes.add(new CatalogChange.RemoveCollection(each.draft()));
            changes.add(new CatalogChange.PutCollection(renamed));
        }
        indexes.forEach(progress -> changes.add(new CatalogChange.PutIndexProgress(progress)));
        Namespace views = new Namespace(job.renamings().get(0).to().database(), Namespace.VIEWS);
        if (catalogLeader.catalog.collection(views) == null
                && job.renamings().stream()
                        .anyMatch(each -> !draftOf(each).kind().isStored())) {
            CollectionDefinition listing = newCollections.unsharded(views, RawDocument.EMPTY);
            changes.add(new CatalogChange.PutCollection(listing));
            opening.add(new Job.Assignment(listing, Phase.OPEN));
        }
        closing.addAll(opening);
        return new Transition(changes, new Job.Publish(closing, Outcome.OK));
    }

    /** An index follows its source by name, so it goes on from a time after the last write to what has that name now. */
    private List<GlobalIndex.Progress> takeOverGlobalIndexes(Map<Namespace, Namespace> names) {
        List<GlobalIndex.Progress> taken = new ArrayList<>();
        for (GlobalIndex.Progress progress : catalogLeader.catalog.globalIndexes()) {
            Namespace name = names.get(progress.index());
            if (name != null) {
                GlobalIndex index = requireNonNull(requireNonNull(catalogLeader.catalog.collection(progress.index()))
                        .globalIndex());
                CollectionDefinition old = catalogLeader.catalog.collection(requireNonNull(names.get(index.source())));
                if (old != null) {
                    catalogLeader.define(old, Phase.FENCED);
                }
                taken.add(new GlobalIndex.Progress(
                        name, progress.id(), ResumeToken.before(catalogLeader.nextNumber()), progress.skipped()));
            }
        }
        return taken;
    }
}
