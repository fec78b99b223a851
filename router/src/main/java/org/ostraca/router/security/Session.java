package org.ostraca.router.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.Access;

/**
 * A session as its client knows it.
 *
 * @param user the id of the user whose it is
 */
public record Session(UUID id, @Nullable UUID user, Access.@Nullable Name userName) {
    public static Session of(UUID id, Access.@Nullable User user) {
        return user == null ? new Session(id, null, null) : new Session(id, user.id(), user.name());
    }

    /** The id by which transactions, retry records and cursors name it. */
    public UUID key() {
        return Caller.session(user, id);
    }

    public BsonDocument lsid() {
        return Doc.doc().add("id", new BsonBinary(id)).add("uid", uid(userName)).build();
    }

    /** What stands for a user in an {@code lsid}. */
    public static BsonBinary uid(Access.@Nullable Name user) {
        return new BsonBinary(Scram.SHA_256.hash((user == null ? "" : user.toString()).getBytes(UTF_8)));
    }
}
