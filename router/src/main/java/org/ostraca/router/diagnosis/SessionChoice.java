package org.ostraca.router.diagnosis;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.security.Session;

/**
 * Some sessions.
 *
 * @param keys of single ones, as {@link Session#key} gives them
 * @param users all of whose sessions are meant
 */
public record SessionChoice(boolean all, List<UUID> keys, List<Access.Name> users) {
    public static final SessionChoice ALL = new SessionChoice(true, List.of(), List.of());

    /** The key is null for what runs in no session. */
    BiPredicate<@Nullable UUID, Access.@Nullable Name> test() {
        Set<UUID> wanted = new HashSet<>(keys);
        return (key, user) -> key != null && (all || wanted.contains(key) || (user != null && users.contains(user)));
    }
}
