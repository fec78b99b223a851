package org.ostraca.router.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;

/** The server's side of one SCRAM conversation, after the client's first message. It takes one proof. */
record ScramExchange(
        Scram scram,
        Access.User user,
        Access.Credential credential,
        ClientFirst first,
        String nonce,
        String challenge) {
    private static final int NONCE_BYTES = 24;
    private static final int MAX_MESSAGE_CHARACTERS = 8_192;
    private static final Pattern FINAL =
            Pattern.compile("(c=([^,]*),r=([^,]*)(?:,.*)?),p=([A-Za-z0-9+/]{26,43}={0,2})");

    /** The header says that there is no channel binding, and the bare part is what both sides sign. */
    record ClientFirst(String header, String bare, String user, String nonce) {
        private static final Pattern FORM = Pattern.compile("([ny],,)(n=([^,]+),r=([^,]+)(?:,.*)?)");

        static ClientFirst parse(String message) {
            Matcher parts = match(FORM, message);
            return new ClientFirst(
                    parts.group(1),
                    parts.group(2),
                    parts.group(3).replace("=2C", ",").replace("=3D", "="),
                    parts.group(4));
        }
    }

    /** The same for every cause, so that it tells an attacker nothing. */
    static OstracaException failed() {
        return ErrorCode.AUTHENTICATION_FAILED.error("Authentication failed.");
    }

    private static Matcher match(Pattern form, String message) {
        Matcher parts = form.matcher(message);
        if (message.length() > MAX_MESSAGE_CHARACTERS || !parts.matches()) {
            throw failed();
        }
        return parts;
    }

    static ScramExchange begin(Scram scram, Access.User user, ClientFirst first) {
        Access.Credential credential = user.credentials().stream()
                .filter(held -> held.mechanism().equals(scram.mechanism()))
                .findFirst()
                .orElseThrow(ScramExchange::failed);
        String nonce = first.nonce + base64(Scram.random(NONCE_BYTES));
        return new ScramExchange(
                scram,
                user,
                credential,
                first,
                nonce,
                "r=" + nonce + ",s=" + base64(credential.salt()) + ",i=" + credential.iterations());
    }

    /** Checks the client's proof, and returns the server's. */
    String finish(String message) {
        Matcher parts = match(FINAL, message);
        String signed = first.bare + "," + challenge + "," + parts.group(1);
        byte[] clientKey = scram.sign(credential.storedKey(), signed);
        if (!parts.group(2).equals(base64(first.header.getBytes(UTF_8)))
                || !parts.group(3).equals(nonce)
                || parts.group(4).length() != base64(clientKey).length()
                || !parts.group(4).matches("[^=]+=")) {
            throw failed();
        }
        byte[] proof = Base64.getDecoder().decode(parts.group(4));
        for (int i = 0; i < clientKey.length; i++) {
            clientKey[i] ^= proof[i];
        }
        if (!MessageDigest.isEqual(scram.hash(clientKey), credential.storedKey())) {
            throw failed();
        }
        return "v=" + base64(scram.sign(credential.serverKey(), signed));
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    String mechanism() {
        return scram.mechanism();
    }
}
