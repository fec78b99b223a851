package org.ostraca.router.insight;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.CatalogRequest;

/** The cluster's long jobs, as entries of {@code currentOp}. */
public final class JobReports {
    private JobReports() {}

    public static List<BsonDocument> of(Env env, CatalogRequest.Jobs running) {
        List<BsonDocument> reports = new ArrayList<>();
        running.jobs().forEach(job -> of(env, job).ifPresent(reports::add));
        return reports;
    }

    /** Empty for a step that takes no time worth showing. */
    public static Optional<BsonDocument> of(Env env, Job job) {
        Doc report = Doc.doc()
                .add("type", "op")
                .add("active", true)
                .add("op", "command")
                .add("jobId", new BsonBinary(job.id()));
        return Optional.ofNullable(describe(env, report, job.work())).map(Doc::build);
    }

    private static @Nullable Doc describe(Env env, Doc report, Job.Work step) {
        return step.accept(new Job.Work.Visitor<Optional<Doc>>() {
                    @Override
                    public Optional<Doc> copy(Job.Copy work) {
                        return Optional.of(progress(env, subject(report, work.subject()), work));
                    }

                    @Override
                    public Optional<Doc> settle(Job.Settle work) {
                        return Optional.of(subject(report, work.move()).add("phase", "cleanup"));
                    }

                    @Override
                    public Optional<Doc> buildIndexes(Job.BuildIndexes work) {
                        return Optional.of(report.add("desc", "index build")
                                .add("ns", work.collection().namespace().toString())
                                .add("phase", "scan"));
                    }

                    @Override
                    public Optional<Doc> publish(Job.Publish work) {
                        return Optional.empty();
                    }

                    @Override
                    public Optional<Doc> commitDrafts(Job.CommitDrafts work) {
                        return Optional.empty();
                    }

                    @Override
                    public Optional<Doc> startShard(Job.StartShard work) {
                        return Optional.empty();
                    }
                })
                .orElse(null);
    }

    private static Doc subject(Doc report, Job.Subject copied) {
        return copied.accept(new Job.Subject.Visitor<>() {
            @Override
            public Doc move(Job.Move subject) {
                report.add("desc", subject.slice() instanceof BucketRange ? "bucket move" : "range move")
                        .add("fromShard", subject.donor())
                        .add("toShard", subject.recipient());
                // A range's bounds are users' data, which config.chunks shows to those who may read it.
                return subject.slice() instanceof BucketRange buckets
                        ? report.add("firstBucket", buckets.from()).add("buckets", buckets.size())
                        : report.add(
                                "ns",
                                ((CollectionRange) subject.slice()).namespace().toString());
            }

            @Override
            public Doc indexing(Job.Indexing subject) {
                return target(report, subject.index());
            }

            @Override
            public Doc replacement(Job.Replacement subject) {
                return target(report, subject.target());
            }
        });
    }

    private static Doc target(Doc report, CollectionDefinition target) {
        return report.add("desc", target.globalIndex() != null ? "global index build" : "resharding")
                .add("ns", target.namespace().toString())
                .add("key", target.placement() instanceof ShardKey key ? key.pattern() : null);
    }

    /** The counts and times have the names that MongoDB's resharding gives them. */
    private static Doc progress(Env env, Doc report, Job.Copy copy) {
        Job.CopyProgress progress = copy.headway();
        long millis = Math.max(0, env.millis() - progress.startedMillis());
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
                    Math.round(
                            millis / 1000.0 * Math.max(0, progress.total() - progress.scanned()) / progress.scanned()));
        }
        return report;
    }
}
