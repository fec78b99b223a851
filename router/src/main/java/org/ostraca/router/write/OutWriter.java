package org.ostraca.router.write;

import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.Coded;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.query.DocumentStream;
import org.ostraca.router.routing.Cluster;

/** {@code $out}: fills a new collection like the target, and then puts it in the target's place in one step. */
public record OutWriter(Cluster cluster, WriteOptions options) {
    private static final Coded CAPPED_TARGET = () -> 17152;
    private static final Coded NO_TIME_SERIES = () -> 7268700;
    private static final Coded OTHER_TIME_SERIES = () -> 7406103;

    /** The coordinator drops a draft that it has not heard of for ten times as long. */
    private static final long KEEP_MILLIS = 2_000;

    /** Inserts into the target as it is. */
    public void append(DocumentStream documents) {
        StreamWriter.write(cluster, options, documents, StreamWriter::addInsert, result -> {});
    }

    /** The options are empty, or those of the time series that the target is to be. */
    public void replaceWith(DocumentStream documents, BsonDocument wanted) {
        Namespace target = options.namespace();
        cluster.env().await(cluster.lookup(target)).ifPresent(route -> checkReplaceable(route.collection(), wanted));
        Namespace draft = Namespace.output(target.database(), cluster.env().newUuid());
        cluster.env().await(cluster.change(new Ddl.CreateDraft(draft, target, wanted)));
        CompletableFuture<Void> ended = new CompletableFuture<>();
        Futures.repeat(() -> cluster.env().delay(KEEP_MILLIS).thenApply(later -> {
            if (!ended.isDone()) {
                cluster.ask(ReplicaGroup.CATALOG, new CatalogRequest.KeepDraft(draft));
            }
            return !ended.isDone();
        }));
        try {
            StreamWriter.write(
                    cluster,
                    new WriteOptions(draft, options.operation(), false, options.bypassValidation(), null),
                    documents,
                    StreamWriter::addInsert,
                    result -> {});
            cluster.env().await(cluster.change(new Ddl.Rename(draft, target, true, true)));
        } catch (RuntimeException e) {
            cluster.env().await(cluster.change(new Ddl.Drop(draft)));
            throw e;
        } finally {
            ended.complete(null);
        }
    }

    private static void checkReplaceable(CollectionDefinition target, BsonDocument wanted) {
        if (!wanted.isEmpty() && !CollectionKind.of(target.namespace(), wanted).equals(target.kind())) {
            throw (target.kind() instanceof TimeSeries ? OTHER_TIME_SERIES : NO_TIME_SERIES)
                    .error(target.namespace() + " exists, and is no time series with these options");
        }
        if (target.stored().kind().keepsInsertionOrder()) {
            throw CAPPED_TARGET.error("$out cannot replace the capped collection " + target.namespace());
        }
    }
}
