package org.ostraca.shard.scan;

import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Gives candidates in small steps, so that no caller waits long for one that never comes. */
interface RowSource {
    boolean isDone();

    /** Takes one step, unless it is done. Null if that gave no candidate. */
    @Nullable
    Row poll();

    /** Tells it that the document of its last candidate matched. */
    default void found(BsonDocument document) {}

    /** Tells it that a candidate is a match, which may be some time after it gave that. */
    default void matched(Row row) {}

    /** Tells it that the query took the whole document of a candidate. */
    default void neededWhole() {}

    /** Lets go of the engine. */
    void pause();

    default void close() {
        pause();
    }
}
