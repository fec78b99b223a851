package org.ostraca.router.insight;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.time.WallClock;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.router.routing.Cluster;

/** The cluster's long jobs, as entries of {@code currentOp}. */
public final class JobReports {
    private JobReports() {}

    public static List<BsonDocument> of(Cluster cluster) {
        return of(Futures.await(cluster.jobs()));
    }

    public static List<BsonDocument> of(CatalogRequest.Jobs running) {
        List<BsonDocument> reports = new ArrayList<>();
        for (Job job : running.jobs()) {
            Doc report = Doc.doc()
                    .add("type", "op")
                    .add("active", true)
                    .add("op", "command")
                    .add("jobId", new BsonBinary(job.id()));
            if (job.work() instanceof Job.Copy copy) {
                reports.add(progress(subject(report, copy.subject()), copy).build());
            } else if (job.work() instanceof Job.Settle settle) {
                reports.add(
                        subject(report, settle.move()).add("phase", "cleanup").build());
            } else if (job.work() instanceof Job.BuildIndexes build) {
                reports.add(report.add("desc", "index build")
                        .add("ns", build.collection().namespace().toString())
                        .add("phase", "scan")
                        .build());
            }
        }
        return reports;
    }

    private static Doc subject(Doc report, Job.Subject subject) {
        if (subject instanceof Job.Move move) {
            return report.add("desc", "bucket move")
                    .add("fromShard", move.donor())
                    .add("toShard", move.recipient())
                    .add("firstBucket", move.buckets().from())
                    .add("buckets", move.buckets().size());
        }
        CollectionDefinition target =
                subject instanceof Job.Indexing indexing ? indexing.index() : ((Job.Replacement) subject).target();
        return report.add("desc", target.globalIndex() != null ? "global index build" : "resharding")
                .add("ns", target.namespace().toString())
                .add("key", target.placement() instanceof ShardKey key ? key.pattern() : null);
    }

    /** The counts and times have the names that MongoDB's resharding gives them. */
    private static Doc progress(Doc report, Job.Copy copy) {
        Job.CopyProgress progress = copy.headway();
        long millis = Math.max(0, WallClock.millis() - progress.startedMillis());
        report.add("phase", copy.stage().name().toLowerCase(Locale.ROOT))
                .add("secs_running", TimeUnit.MILLISECONDS.toSeconds(millis))
                .add("totalOperationTimeElapsedSecs", TimeUnit.MILLISECONDS.toSeconds(millis))
                .add("documentsCopied", progress.scanned());
        if (progress.total() > 0) {
            report.add("approxDocumentsToCopy", progress.total());
        }
        if (progress.total() > 0 && progress.scanned() > 0) {
            report.add(
                    "remainingOperationTimeEstimatedSecs",
                    Math.round(millis / 1000.0 * Math.max(0, progress.total() - progress.scanned()) / progress.scanned()));
        }
        return report;
    }
}
