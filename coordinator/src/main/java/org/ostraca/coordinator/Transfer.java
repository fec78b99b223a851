package org.ostraca.coordinator;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.RetryRecord;

/** What differs between the copier's uses: where the data comes from, where it goes, and how the copy takes over. */
interface Transfer {
    static Transfer of(CatalogLeader catalogLeader, Job.Subject subject) {
        return subject.accept(new Job.Subject.Visitor<>() {
            @Override
            public Transfer indexing(Job.Indexing indexing) {
                return new GlobalIndexTransfer(catalogLeader, indexing);
            }

            @Override
            public Transfer move(Job.Move move) {
                return new SliceTransfer(catalogLeader, move);
            }

            @Override
            public Transfer replacement(Job.Replacement replacement) {
                return new CollectionTransfer(catalogLeader, replacement);
            }
        });
    }

    Set<String> donors();

    JobRequest.Selection selection();

    /** Readies both sides, and returns a time from which every donor keeps the history. */
    long prepare();

    /** Puts the items into the copy, or takes them out. One delivery ends before the next begins. */
    CompletableFuture<?> deliver(List<JobRequest.Item> items, boolean remove);

    /** What it takes for the copy to take writes over from the original. Absent if it never does. */
    @Nullable
    Handover handover();

    interface Handover {
        void deliverRetries(List<RetryRecord> records);

        /** Waits for the writes to many documents that are under way, and returns whether that was quick. */
        boolean awaitQuiet();

        /** Returns once the donors take no more writes. */
        void fence();
    }

    Transition flip(Job.Copy done);

    Transition undo(OstracaException cause);
}
