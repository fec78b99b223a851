package org.ostraca.router.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Stream;
import org.ostraca.cluster.catalog.Access;

/**
 * Makes up a user for each name that has none, so that a login shows no difference. No password fits it. Its salts are the
 * same on every router and after a restart, and it has the mechanisms and iterations of some real user.
 *
 * @param secret of the cluster, which no stranger can read
 */
record Decoys(UUID secret) {
    /** It takes as long for a name that has a user. */
    Access.User userOrDecoy(Access access, Access.Name name) {
        long choice = ByteBuffer.wrap(derive(name, "model")).getLong();
        // By rank, so that a new user changes few decoys.
        List<Access.Credential> model = access.users().stream()
                .filter(user -> !user.credentials().isEmpty())
                .max(Comparator.comparingLong(
                        user -> new SplittableRandom(choice ^ user.id().getLeastSignificantBits()).nextLong()))
                .map(Access.User::credentials)
                .orElseGet(() -> Stream.of(Scram.values()).map(Scram::blank).toList());
        List<Access.Credential> credentials = model.stream()
                .map(real -> new Access.Credential(
                        real.mechanism(),
                        real.iterations(),
                        Arrays.copyOf(derive(name, real.mechanism()), real.salt().length),
                        Scram.random(real.storedKey().length),
                        Scram.random(real.serverKey().length)))
                .toList();
        return access.user(name)
                .filter(user -> !user.credentials().isEmpty())
                .orElse(new Access.User(
                        name, UUID.nameUUIDFromBytes(derive(name, "id")), credentials, List.of(), null));
    }

    private byte[] derive(Access.Name name, String purpose) {
        return Scram.SHA_256.sign(
                secret.toString().getBytes(UTF_8),
                purpose + " " + name.database().length() + " " + name.database() + name.name());
    }
}
