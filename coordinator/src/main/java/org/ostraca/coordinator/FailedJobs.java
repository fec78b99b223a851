package org.ostraca.coordinator;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.protocol.CatalogRequest;

/** The latest copies and index builds that were undone, for operators who were not there when it happened. */
final class FailedJobs {
    private static final int KEPT = 10;
    private static final long KEPT_MILLIS = TimeUnit.HOURS.toMillis(24);

    private final Env env;
    private final Deque<CatalogRequest.Failure> latest = new ArrayDeque<>();

    FailedJobs(Env env) {
        this.env = env;
    }

    synchronized void add(Job job, OstracaException error) {
        latest.removeIf(failure -> failure.job().id().equals(job.id()));
        latest.addFirst(new CatalogRequest.Failure(
                job,
                new OstracaException(
                                error.code(),
                                error.toDocument().getString("codeName").getValue(),
                                error.getMessage(),
                                RawDocument.EMPTY)
                        .toDocument(),
                env.millis()));
        if (latest.size() > KEPT) {
            latest.removeLast();
        }
    }

    /** The latest first. */
    synchronized CatalogRequest.Failures list() {
        latest.removeIf(failure -> env.millis() - failure.millis() > KEPT_MILLIS);
        return new CatalogRequest.Failures(List.copyOf(latest));
    }
}
