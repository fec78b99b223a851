package org.ostraca.router.security;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.Access;

/**
 * Who sent a command, and what they may do.
 *
 * @param unrestricted the router does not check privileges
 */
public record Caller(Access.@Nullable User user, List<Access.Privilege> privileges, boolean unrestricted) {
    static final Caller ANONYMOUS = new Caller(null, List.of(), false);

    public @Nullable UUID id() {
        return user == null ? null : user.id();
    }

    public boolean may(Need need) {
        if (unrestricted) {
            return true;
        }
        for (Access.Privilege privilege : privileges) {
            if (privilege.allows(need.action(), need.resource())) {
                return true;
            }
        }
        return false;
    }

    /** Whether they have any privilege on the collection; with the empty name, on anything in the database. */
    public boolean sees(String database, String collection) {
        return unrestricted
                || privileges.stream()
                        .map(Access.Privilege::resource)
                        .anyMatch(resource -> resource.covers(Access.Resource.of(
                                database, collection.isEmpty() ? resource.collection() : collection)));
    }

    /** Whether they own a cursor or a command, or have the action on the cluster that reaches everybody's. */
    public boolean controls(@Nullable UUID owner, String action) {
        return Objects.equals(id(), owner) || may(Need.onCluster(action));
    }

    /** Gives each user's sessions ids of their own, so that knowing another's id reaches nothing of theirs. */
    public UUID session(UUID given) {
        return session(id(), given);
    }

    public static UUID session(@Nullable UUID user, UUID given) {
        if (user == null) {
            return given;
        }
        ByteBuffer both = ByteBuffer.allocate(4 * Long.BYTES)
                .putLong(user.getMostSignificantBits())
                .putLong(user.getLeastSignificantBits())
                .putLong(given.getMostSignificantBits())
                .putLong(given.getLeastSignificantBits());
        ByteBuffer hash = ByteBuffer.wrap(Scram.SHA_256.hash(both.array()));
        return new UUID(hash.getLong(), hash.getLong());
    }

    /** The same, to be sent to another router. */
    public Caller withoutCredentials() {
        return user == null
                ? this
                : new Caller(
                        new Access.User(user.name(), user.id(), List.of(), List.of(), null), privileges, unrestricted);
    }
}
