package org.ostraca.cluster.protocol;

import org.jspecify.annotations.Nullable;

/** Takes each kind of {@link Ddl}. */
public interface DdlVisitor<T extends @Nullable Object> {
    T create(Ddl.Create ddl);

    T createDraft(Ddl.CreateDraft ddl);

    T modify(Ddl.Modify ddl);

    T inTransaction(Ddl.InTransaction ddl);

    T beginCommit(Ddl.BeginCommit ddl);

    T settle(Ddl.Settle ddl);

    T drop(Ddl.Drop ddl);

    T dropDatabase(Ddl.DropDatabase ddl);

    T rename(Ddl.Rename ddl);

    T commitDrafts(Ddl.CommitDrafts ddl);

    T createIndexes(Ddl.CreateIndexes ddl);

    T dropIndexes(Ddl.DropIndexes ddl);

    T shard(Ddl.Shard ddl);

    T gather(Ddl.Gather ddl);

    T setQuota(Ddl.SetQuota ddl);

    T createGlobalIndex(Ddl.CreateGlobalIndex ddl);

    T changeRoutine(Ddl.ChangeRoutine ddl);

    T changeAccess(Ddl.ChangeAccess ddl);

    T addShard(Ddl.AddShard ddl);

    T removeShard(Ddl.RemoveShard ddl);

    T drainNode(Ddl.DrainNode ddl);

    T setParameter(Ddl.SetParameter ddl);

    T steer(Ddl.Steer ddl);

    T reshard(Ddl.Reshard ddl);

    T refine(Ddl.Refine ddl);

    T convertToCapped(Ddl.ConvertToCapped ddl);

    T changeRanges(Ddl.ChangeRanges ddl);

    T setShardZone(Ddl.SetShardZone ddl);

    T giveFirstBucket(Ddl.GiveFirstBucket ddl);
}
