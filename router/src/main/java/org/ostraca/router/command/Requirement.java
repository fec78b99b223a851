package org.ostraca.router.command;

import java.util.ArrayList;
import java.util.List;
import org.ostraca.base.name.Namespace;
import org.ostraca.router.security.Need;

/** The privileges that a command takes, which may depend on its arguments. Finding them never blocks. */
public interface Requirement {
    /** A login alone: the command reaches only what is the caller's own, or shows only what the caller has privileges on. */
    Requirement LOGIN = invocation -> List.of();

    /** Not even a login. */
    Requirement OPEN = new Requirement() {
        @Override
        public List<Need> of(Invocation invocation) {
            return List.of();
        }

        @Override
        public boolean isOpen() {
            return true;
        }
    };

    List<Need> of(Invocation invocation);

    default boolean isOpen() {
        return false;
    }

    /** On the collection that the command names. */
    static Requirement onCollection(String... actions) {
        return invocation -> writing(invocation, invocation.namespace(), List.of(actions));
    }

    /** On the collection that an admin command names with its database. */
    static Requirement onNamespace(String action) {
        return invocation -> List.of(Need.on(
                action,
                Namespace.parse(
                        invocation.arguments().string(invocation.command().name()))));
    }

    static Requirement onDatabase(String action) {
        return invocation -> List.of(Need.onDatabase(action, invocation.database()));
    }

    static Requirement onCluster(String action) {
        return invocation -> List.of(Need.onCluster(action));
    }

    /** The actions, and leave to bypass the validator if the command asks for that. */
    static List<Need> writing(Invocation invocation, Namespace namespace, List<String> actions) {
        List<Need> needs = new ArrayList<>();
        actions.forEach(action -> needs.add(Need.on(action, namespace)));
        if (invocation.arguments().flag("bypassDocumentValidation")) {
            needs.add(Need.on("bypassDocumentValidation", namespace));
        }
        return needs;
    }
}
