package org.ostraca.tools.client;

import com.mongodb.MongoCommandException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;

/** Makes users and roles as {@code usersInfo} and {@code rolesInfo} showed them. */
public final class AccessCopy {
    private final Commands cluster;
    private final List<String> keptAsTheyWere = new ArrayList<>();
    private final List<String> leftOut = new ArrayList<>();

    public AccessCopy(Commands cluster) {
        this.cluster = cluster;
    }

    /** Each role is made whole in one command, since a copy that is repeated keeps those that it finds. */
    public void make(List<BsonDocument> roles, List<BsonDocument> users) {
        Map<List<BsonValue>, BsonDocument> waiting = new LinkedHashMap<>();
        roles.forEach(role -> waiting.put(nameOf(role), role));
        roles.forEach(role -> makeAfterItsRoles(role, waiting));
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

    private static List<BsonValue> nameOf(BsonDocument role) {
        return List.of(role.getString("db"), role.getString("role"));
    }

    private void makeAfterItsRoles(BsonDocument named, Map<List<BsonValue>, BsonDocument> waiting) {
        BsonDocument role = waiting.remove(nameOf(named));
        if (role != null) {
            role.getArray("roles").forEach(inherited -> makeAfterItsRoles(inherited.asDocument(), waiting));
            createUnlessThere(
                    "role",
                    role,
                    Doc.doc()
                            .add("createRole", role.get("role"))
                            .add("privileges", role.get("privileges"))
                            .add("roles", role.get("roles")));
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
