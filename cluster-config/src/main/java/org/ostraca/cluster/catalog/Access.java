package org.ostraca.cluster.catalog;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's users and custom roles.
 *
 * @param version changes with any of them, and is zero until there has been one
 */
public record Access(long version, List<User> users, List<Role> roles) {
    public static final Access NONE = new Access(0, List.of(), List.of());

    /** A user's or a role's name, in the database that it was made in. */
    public record Name(String database, String name) {
        @Override
        public String toString() {
            return name + "@" + database;
        }
    }

    /** The id tells it from an earlier user of the same name. */
    public record User(
            Name name,
            UUID id,
            List<Credential> credentials,
            List<Name> roles,
            @Nullable BsonDocument customData) {
        public User withRoles(List<Name> others) {
            return new User(name, id, credentials, others, customData);
        }
    }

    /** What SCRAM keeps of a password. */
    public record Credential(String mechanism, int iterations, byte[] salt, byte[] storedKey, byte[] serverKey) {}

    public record Role(Name name, List<Privilege> privileges, List<Name> roles) {
        public Role withRoles(List<Name> others) {
            return new Role(name, privileges, others);
        }
    }

    public record Privilege(Resource resource, List<String> actions) {
        public static final String ANY_ACTION = "anyAction";

        public boolean allows(String action, Resource wanted) {
            return resource.covers(wanted) && (actions.contains(action) || actions.contains(ANY_ACTION));
        }
    }

    /** An empty name stands for every database but config and local, or for a database and all its collections. */
    public record Resource(Kind kind, String database, String collection) {
        public static final Resource CLUSTER = new Resource(Kind.CLUSTER, "", "");
        public static final Resource ANYTHING = new Resource(Kind.ANYTHING, "", "");

        public enum Kind {
            DATA,
            CLUSTER,
            ANYTHING
        }

        public static Resource of(String database, String collection) {
            return new Resource(Kind.DATA, database, collection);
        }

        public boolean covers(Resource other) {
            if (kind != Kind.DATA || other.kind != Kind.DATA) {
                return kind == Kind.ANYTHING || kind == other.kind;
            }
            boolean internal = other.database.equals("config") || other.database.equals("local");
            return (database.isEmpty() ? !internal : database.equals(other.database))
                    && (collection.isEmpty() || collection.equals(other.collection));
        }
    }

    /** Removes some users and roles, and then adds or replaces others. */
    public record Change(List<Name> droppedUsers, List<Name> droppedRoles, List<User> users, List<Role> roles) {
        public static Change of(User user) {
            return new Change(List.of(), List.of(), List.of(user), List.of());
        }

        public static Change of(Role role) {
            return new Change(List.of(), List.of(), List.of(), List.of(role));
        }
    }

    public Optional<User> user(Name name) {
        return users.stream().filter(user -> user.name.equals(name)).findFirst();
    }

    public Optional<Role> role(Name name) {
        return roles.stream().filter(role -> role.name.equals(name)).findFirst();
    }

    public boolean isEmpty() {
        return users.isEmpty() && roles.isEmpty();
    }

    /** Nobody keeps a dropped role, so one that is made again under its name grants nothing by itself. */
    public Access after(long newVersion, Change change) {
        Map<Name, User> newUsers = new LinkedHashMap<>();
        Map<Name, Role> newRoles = new LinkedHashMap<>();
        UnaryOperator<List<Name>> kept = held -> held.stream()
                .filter(role -> !change.droppedRoles.contains(role))
                .toList();
        users.forEach(user -> newUsers.put(user.name, user.withRoles(kept.apply(user.roles))));
        roles.forEach(role -> newRoles.put(role.name, role.withRoles(kept.apply(role.roles))));
        change.droppedUsers.forEach(newUsers::remove);
        change.droppedRoles.forEach(newRoles::remove);
        change.users.forEach(user -> newUsers.put(user.name, user));
        change.roles.forEach(role -> newRoles.put(role.name, role));
        return new Access(newVersion, List.copyOf(newUsers.values()), List.copyOf(newRoles.values()));
    }
}
