package org.ostraca.tools.client;

import com.mongodb.MongoCommandException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;

/** Makes users and roles as {@code usersInfo} and {@code rolesInfo} showed them. */
public final class AccessCopy {
    private final Commands cluster;
    private final List<String> keptAsTheyWere = new ArrayList<>();
    private final List<String> leftOut = new ArrayList<>();

    public interface Commands {
        BsonDocument run(String database, Doc command);
    }

    public AccessCopy(Commands cluster) {
        this.cluster = cluster;
    }

    /** Each role is made whole in one command, since a copy that is repeated keeps those that it finds. */
    public void make(List<BsonDocument> roles, List<BsonDocument> users) {
        // A role inherits more roles than any of those does, so it comes after them.
        roles.stream()
                .sorted(Comparator.comparingInt(
                        role -> role.getArray("inheritedRoles").size()))
                .forEach(role -> createUnlessThere(
                        "role",
                        role,
                        Doc.doc()
                                .add("createRole", role.get("role"))
                                .add("privileges", role.get("privileges"))
                                .add("roles", role.get("roles"))));
        for (BsonDocument user : users) {
            createUnlessThere(
                    "user",
                    user,
                    Doc.doc()
                            .add("createUser", user.get("user"))
                            .add("credentials", user.get("credentials"))
                            .add("roles", user.get("roles"))
                            .add("customData", user.get("customData")));
        }
    }

    private void createUnlessThere(String kind, BsonDocument saved, Doc command) {
        String database = saved.getString("db").getValue();
        String label = kind + " " + database + "." + saved.getString(kind).getValue();
        if (!cluster.run(database, Doc.doc().add(kind + "sInfo", saved.get(kind)))
                .getArray(kind + "s")
                .isEmpty()) {
            keptAsTheyWere.add(label);
            return;
        }
        if (!saved.getArray("authenticationRestrictions", new BsonArray()).isEmpty()) {
            leftOut.add(label + " (it has authenticationRestrictions)");
            return;
        }
        try {
            cluster.run(database, command);
        } catch (MongoCommandException e) {
            if (e.getCode() != ErrorCode.ROLE_NOT_FOUND.code() && e.getCode() != ErrorCode.BAD_VALUE.code()) {
                throw e;
            }
            leftOut.add(label + " (" + e.getErrorMessage() + ")");
        }
    }

    /** Those that the cluster had already: one of them is running the copy. */
    public List<String> keptAsTheyWere() {
        return keptAsTheyWere;
    }

    /** Each with the reason, such as a role that the cluster lacks. */
    public List<String> leftOut() {
        return leftOut;
    }
}
