package org.ostraca.script;

import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.memory.Workspace;

/**
 * What a script runs on behalf of.
 *
 * @param interruptCheck throws if the operation has to end
 * @param database absent for a script of a query
 */
public record Host(
        Env env,
        Workspace workspace,
        Runnable interruptCheck,
        @Nullable Database database) {
    /** What {@code db.collection.method(arguments)} does. An error ends the script, which cannot catch it. */
    public interface Database {
        BsonValue call(String collection, String method, BsonArray arguments);
    }
}
