package org.ostraca.server.process;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.router.Router;

/**
 * Whether a router's clients must log in, and whether they may run JavaScript.
 *
 * @param root the user to make if the cluster has none
 * @param audit takes the lines of the audit log
 */
public record Authentication(
        boolean required, @Nullable Root root, @Nullable Consumer<String> audit, boolean scripting) {
    public static final Authentication OFF = new Authentication(false, null, null, true);

    public record Root(String name, String password) {
        @Override
        public String toString() {
            return name;
        }
    }

    /** Returns the router once the cluster answers, and has its first user. */
    Router startRouter(ProcessContext process, String zone, Parts parts) {
        Router router = parts.add(new Router(process.withScripting(scripting), required, zone));
        router.security().audit().writeTo(audit);
        router.awaitCluster();
        if (root != null) {
            router.security().createRootIfFirst(root.name, root.password);
        }
        return router;
    }
}
