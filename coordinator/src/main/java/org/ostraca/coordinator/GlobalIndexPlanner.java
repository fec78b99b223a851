package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.protocol.Ddl;

/** Plans the making of a global index, and keeps its source from being dropped or renamed under it. */
record GlobalIndexPlanner(CatalogLeader catalogLeader, NewCollections newCollections) {
    Transition create(Ddl.CreateGlobalIndex request) {
        CollectionDefinition existing = catalogLeader.catalog.collection(request.namespace());
        CollectionDefinition source =
                catalogLeader.catalog.collection(request.index().source());
        if (source == null || (request.rebuild() && existing == null)) {
            throw request.index().source().notFound();
        }
        if (existing == null) {
            request.namespace().checkWritable();
            BsonDocument options = Doc.doc()
                    .add(
                            "collation",
                            source.writable()
                                    .identified("global indexes")
                                    .options()
                                    .get("collation"))
                    .build();
            return Copier.begin(
                    catalogLeader.env,
                    new Job.Indexing(
                            source,
                            newCollections
                                    .placed(request.namespace(), request.key(), options)
                                    .withRanges(new RangeCutter(catalogLeader)
                                            .firstRanges(
                                                    source,
                                                    request.key(),
                                                    List.of(),
                                                    () -> newCollections.claimLeastLoaded(
                                                            catalogLeader.catalog.topology())))
                                    .asGlobalIndex(request.index()),
                            null));
        }
        if (!request.index().equals(existing.globalIndex()) || !request.key().equals(existing.placement())) {
            throw ErrorCode.NAMESPACE_EXISTS.error(
                    request.namespace() + " already exists, and is not this global index");
        }
        return request.rebuild()
                ? Copier.begin(
                        catalogLeader.env,
                        new Job.Indexing(
                                source,
                                existing.successor(
                                        catalogLeader.nextNumber(),
                                        existing.uuid(),
                                        existing.placement(),
                                        existing.ranges()),
                                existing))
                : Transition.unchanged(RawDocument.EMPTY);
    }

    /** Throws if a global index follows the collection by this name. */
    void checkNotFollowed(Namespace source) {
        for (GlobalIndex.Progress progress : catalogLeader.catalog.globalIndexes()) {
            CollectionDefinition index = catalogLeader.catalog.collection(progress.index());
            if (index != null && requireNonNull(index.globalIndex()).source().equals(source)) {
                throw ErrorCode.OPERATION_FAILED.error(
                        source + " is the source of the global index " + progress.index() + ": drop that first");
            }
        }
    }
}
