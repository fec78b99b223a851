package org.ostraca.script;

import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.OstracaException;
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
    /** What {@code db.collection.method(arguments)} does. Any error but a {@link Refusal} ends the script. */
    public interface Database {
        BsonValue call(String collection, String method, BsonArray arguments);
    }

    /** An error that the script may catch. If it does not, it fails with that error. */
    public static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final OstracaException error;

        public Refusal(OstracaException error) {
            super(null, null, false, false);
            this.error = error;
        }

        OstracaException error() {
            return error;
        }
    }
}
