package org.ostraca.router.security;

import java.util.Base64;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;

/** Users, roles and privileges in the form that commands give and show them. */
public final class AccessDocuments {
    private static final Fields PRIVILEGE = Fields.of(
            Field.document("resource").required(),
            Field.array("actions", BsonType.STRING).required());
    private static final Fields DATA =
            Fields.of(Field.string("db").required(), Field.string("collection").required());

    private static final Fields CREDENTIAL = Fields.of(
            Field.positive("iterationCount").atMost(1_000_000).required(),
            Field.string("salt").required(),
            Field.string("storedKey").required(),
            Field.string("serverKey").required());

    private static final String EXTERNAL = "external";

    private AccessDocuments() {}

    /** Each is a name in the database, or {@code {role, db}}; for users, {@code {user, db}}. */
    public static List<Access.Name> names(@Nullable BsonValue given, String kind, String database) {
        List<BsonValue> values =
                given instanceof BsonArray several ? several : given == null ? List.of() : List.of(given);
        return values.stream()
                .map(value -> {
                    if (value instanceof BsonString name) {
                        return new Access.Name(database, name.getValue());
                    }
                    if (!(value instanceof BsonDocument fields)) {
                        throw ErrorCode.BAD_VALUE.error("Give a " + kind + " as its name, or as {" + kind + ", db}");
                    }
                    Arguments both = Fields.of(
                                    Field.string(kind).required(),
                                    Field.string("db").required())
                            .check(kind, fields);
                    // The empty name would stand for every database.
                    Namespace.checkDatabase(both.string("db"));
                    return new Access.Name(both.string("db"), both.string(kind));
                })
                .distinct()
                .toList();
    }

    /** The database of which a listing wants every user or role: empty for all databases, and null if it gives names. */
    public static @Nullable String listedDatabase(BsonValue subject, String database) {
        if (subject instanceof BsonDocument all && all.containsKey("forAllDBs")) {
            return "";
        }
        return subject instanceof BsonNumber ? database : null;
    }

    public static List<Access.Privilege> privileges(Arguments command) {
        return Roles.merged(command.documents("privileges").stream()
                .map(given -> PRIVILEGE.check("privileges", given))
                .map(privilege -> new Access.Privilege(
                        resource(privilege.documentOrEmpty("resource")),
                        privilege.required("actions").asArray().stream()
                                .map(action -> action.asString().getValue())
                                .toList())));
    }

    private static Access.Resource resource(BsonDocument given) {
        if (given.equals(show(Access.Resource.CLUSTER))) {
            return Access.Resource.CLUSTER;
        }
        if (given.equals(show(Access.Resource.ANYTHING))) {
            return Access.Resource.ANYTHING;
        }
        Arguments data = DATA.check("resource", given);
        return Access.Resource.of(data.string("db"), data.string("collection"));
    }

    private static BsonDocument show(Access.Resource resource) {
        return switch (resource.kind()) {
            case CLUSTER -> new BsonDocument("cluster", BsonBoolean.TRUE);
            case ANYTHING -> new BsonDocument("anyResource", BsonBoolean.TRUE);
            case DATA ->
                Doc.doc()
                        .add("db", resource.database())
                        .add("collection", resource.collection())
                        .build();
        };
    }

    public static BsonArray show(List<Access.Privilege> privileges) {
        return new BsonArray(privileges.stream()
                .map(privilege -> Doc.doc()
                        .add("resource", show(privilege.resource()))
                        .add("actions", Doc.strings(privilege.actions()))
                        .build())
                .toList());
    }

    public static BsonArray show(String kind, List<Access.Name> names) {
        return new BsonArray(
                names.stream().map(name -> show(kind, name).build()).toList());
    }

    public static Doc show(String kind, Access.Name name) {
        return Doc.doc().add(kind, name.name()).add("db", name.database());
    }

    public static BsonDocument showCredentials(List<Access.Credential> credentials) {
        Base64.Encoder base64 = Base64.getEncoder();
        Doc shown = Doc.doc().add(EXTERNAL, credentials.isEmpty() ? BsonBoolean.TRUE : null);
        credentials.forEach(credential -> shown.add(
                credential.mechanism(),
                Doc.doc()
                        .add("iterationCount", credential.iterations())
                        .add("salt", base64.encodeToString(credential.salt()))
                        .add("storedKey", base64.encodeToString(credential.storedKey()))
                        .add("serverKey", base64.encodeToString(credential.serverKey()))));
        return shown.build();
    }

    /** Reads what {@link #showCredentials} shows. */
    public static List<Access.Credential> credentials(BsonDocument shown) {
        return shown.keySet().stream()
                .filter(mechanism -> !mechanism.equals(EXTERNAL))
                .map(Scram::named)
                .sorted()
                .map(scram -> {
                    Arguments fields = CREDENTIAL.check(
                            "credentials",
                            shown.get(scram.mechanism()) instanceof BsonDocument given ? given : RawDocument.EMPTY);
                    return new Access.Credential(
                            scram.mechanism(),
                            (int) fields.number("iterationCount", 0),
                            bytes(fields, "salt"),
                            bytes(fields, "storedKey"),
                            bytes(fields, "serverKey"));
                })
                .toList();
    }

    private static byte[] bytes(Arguments fields, String name) {
        if (!fields.string(name).matches("([A-Za-z0-9+/]{4}){3,32}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")) {
            throw ErrorCode.BAD_VALUE.error("The credentials' " + name + " is not Base64 of a fitting length");
        }
        return Base64.getDecoder().decode(fields.string(name));
    }
}
