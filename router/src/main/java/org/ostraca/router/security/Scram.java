package org.ostraca.router.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.icu.text.StringPrep;
import com.ibm.icu.text.StringPrepParseException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;

/** The two SCRAM mechanisms (RFC 5802 and 7677), with MongoDB's preparation of passwords. */
public enum Scram {
    SHA_1("SCRAM-SHA-1", "SHA-1", "HmacSHA1", 10_000, 16),
    SHA_256("SCRAM-SHA-256", "SHA-256", "HmacSHA256", 15_000, 28);

    private static final SecureRandom RANDOM = new SecureRandom();

    private final String mechanism;
    private final String digest;
    private final String mac;
    private final int iterations;
    private final int saltBytes;

    Scram(String mechanism, String digest, String mac, int iterations, int saltBytes) {
        this.mechanism = mechanism;
        this.digest = digest;
        this.mac = mac;
        this.iterations = iterations;
        this.saltBytes = saltBytes;
    }

    public static Scram named(String mechanism) {
        return Stream.of(values())
                .filter(scram -> scram.mechanism.equals(mechanism))
                .findFirst()
                .orElseThrow(() -> ErrorCode.MECHANISM_UNAVAILABLE.error(
                        "The mechanisms are SCRAM-SHA-256 and SCRAM-SHA-1, not '" + mechanism + "'"));
    }

    public String mechanism() {
        return mechanism;
    }

    static byte[] random(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** Takes some milliseconds, on purpose. */
    public Access.Credential credential(String user, String password) {
        return derive(user, password, random(saltBytes), iterations);
    }

    /** Of the same sizes as a new user's. */
    Access.Credential blank() {
        byte[] key = hash(new byte[0]);
        return new Access.Credential(mechanism, iterations, new byte[saltBytes], key, key);
    }

    boolean accepts(Access.Credential stored, String user, String password) {
        try {
            return MessageDigest.isEqual(
                    stored.storedKey(),
                    derive(user, password, stored.salt(), stored.iterations()).storedKey());
        } catch (OstracaException nobodysPassword) {
            return false;
        }
    }

    private Access.Credential derive(String user, String password, byte[] salt, int rounds) {
        try {
            String prepared = this == SHA_1
                    ? HexFormat.of()
                            .formatHex(MessageDigest.getInstance("MD5")
                                    .digest((user + ":mongo:" + password).getBytes(UTF_8)))
                    : StringPrep.getInstance(StringPrep.RFC4013_SASLPREP).prepare(password, StringPrep.DEFAULT);
            if (password.isEmpty() || prepared.isEmpty()) {
                throw ErrorCode.BAD_VALUE.error(
                        "A password cannot be empty, nor only of characters that SASLprep drops");
            }
            byte[] salted = SecretKeyFactory.getInstance("PBKDF2With" + mac)
                    .generateSecret(new PBEKeySpec(prepared.toCharArray(), salt, rounds, Byte.SIZE * hash(salt).length))
                    .getEncoded();
            return new Access.Credential(
                    mechanism, rounds, salt, hash(sign(salted, "Client Key")), sign(salted, "Server Key"));
        } catch (StringPrepParseException e) {
            // Its message would quote the password.
            throw ErrorCode.BAD_VALUE.error(
                    "The password has a character that SASLprep forbids, such as a control character");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public byte[] hash(byte[] bytes) {
        try {
            return MessageDigest.getInstance(digest).digest(bytes);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    byte[] sign(byte[] key, String message) {
        try {
            Mac signer = Mac.getInstance(mac);
            signer.init(new SecretKeySpec(key, mac));
            return signer.doFinal(message.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
