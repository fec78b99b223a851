package org.ostraca.shard.layout;

import java.util.List;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.JobRequest;

/**
 * A shard's stored record of a collection.
 *
 * @param epoch of the latest job step that it took
 * @param historyFrom a job needs the versions since this time; zero if none does
 * @param indexesFrom older snapshots may lack entries of the present indexes, so they use none
 * @param readableFrom a copy has no snapshot older than this
 * @param ranges what the shard owns, if the key is ranged
 */
public record Holding(
        CollectionDefinition definition,
        Phase phase,
        JobRequest.Epoch epoch,
        long historyFrom,
        long indexesFrom,
        long readableFrom,
        List<TokenRange> ranges) {
    /** Of a collection that comes or goes with a move. */
    public static Holding of(CollectionDefinition definition, Phase phase, JobRequest.Epoch epoch) {
        return new Holding(definition, phase, epoch, 0, 0, 0, List.of());
    }

    public Holding after(JobRequest.Epoch step) {
        return new Holding(definition, phase, step, historyFrom, indexesFrom, readableFrom, ranges);
    }

    public Holding owning(List<TokenRange> owned) {
        return new Holding(definition, phase, epoch, historyFrom, indexesFrom, readableFrom, owned);
    }
}
