package org.ostraca.server.secret;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;
import org.bouncycastle.asn1.x9.X9ECParameters;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.ec.CustomNamedCurves;
import org.bouncycastle.crypto.generators.HKDFBytesGenerator;
import org.bouncycastle.crypto.params.HKDFParameters;
import org.bouncycastle.jcajce.provider.asymmetric.util.EC5Util;
import org.ostraca.replication.RaftPort;
import org.ostraca.tools.secret.Identity;
import org.ostraca.tools.secret.SecretText;

/**
 * The secret that a cluster's processes share. Each derives the same P-256 key pair from it, so in mutual TLS a process
 * proves that it has the secret by showing that public key, and no authority or host name comes into it.
 */
public final class ClusterKey {
    /** The public key lets anybody test guesses, so the secret must be too long to guess. */
    private static final int MIN_CHARACTERS = 32;

    private static final int MAX_FILE_BYTES = 4_096;

    /** More than a private key has, so that reducing it to one favours none. */
    private static final int DERIVED_BYTES = 48;

    private final KeyManager keys;
    private final X509ExtendedTrustManager trust;
    private final SSLContext tls;

    private ClusterKey(String secret) throws GeneralSecurityException, IOException {
        KeyPair pair = keyPair(derive(secret));
        keys = new Identity(pair.getPrivate(), List.of(Certificates.selfSigned(pair, List.of("ostraca")))).keyManager();
        trust = new SameKey(pair.getPublic());
        tls = Certificates.context(keys, trust);
    }

    /** White space in the file is no part of the key. */
    public static ClusterKey read(Path file) throws IOException {
        String secret = SecretText.read("cluster key", file, MAX_FILE_BYTES).replaceAll("\\s", "");
        if (!secret.matches("\\p{Graph}*")) {
            throw new IOException("The cluster key in " + file + " must be plain ASCII text");
        }
        if (secret.length() < MIN_CHARACTERS) {
            throw new IOException("The cluster key in " + file + " has " + secret.length()
                    + " characters, and needs at least " + MIN_CHARACTERS + " random ones: ostraca secrets makes one");
        }
        try {
            return new ClusterKey(secret);
        } catch (GeneralSecurityException e) {
            throw new IOException("This Java cannot use a cluster key: " + e.getMessage(), e);
        }
    }

    private static byte[] derive(String secret) {
        HKDFBytesGenerator generator = new HKDFBytesGenerator(new SHA256Digest());
        generator.init(new HKDFParameters(secret.getBytes(UTF_8), null, "ostraca tls".getBytes(UTF_8)));
        byte[] derived = new byte[DERIVED_BYTES];
        generator.generateBytes(derived, 0, derived.length);
        return derived;
    }

    /** Worked out here, since a seeded generator may give another pair on another version of Java. */
    private static KeyPair keyPair(byte[] seed) throws GeneralSecurityException {
        X9ECParameters curve = CustomNamedCurves.getByName("secp256r1");
        BigInteger scalar = new BigInteger(1, seed)
                .mod(curve.getN().subtract(BigInteger.ONE))
                .add(BigInteger.ONE);
        ECParameterSpec parameters = EC5Util.convertToSpec(curve);
        KeyFactory factory = KeyFactory.getInstance("EC");
        return new KeyPair(
                factory.generatePublic(
                        new ECPublicKeySpec(EC5Util.convertPoint(curve.getG().multiply(scalar)), parameters)),
                factory.generatePrivate(new ECPrivateKeySpec(scalar, parameters)));
    }

    public SSLContext linkTls() {
        return tls;
    }

    public RaftPort.MutualTls raftTls() {
        return new RaftPort.MutualTls(keys, trust);
    }

    /** Trusts one public key. The handshake has the peer prove that it holds the private one. */
    private static final class SameKey extends X509ExtendedTrustManager {
        private final PublicKey expected;

        SameKey(PublicKey expected) {
            this.expected = expected;
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            if (chain.length == 0
                    || !MessageDigest.isEqual(
                            expected.getEncoded(), chain[0].getPublicKey().getEncoded())) {
                throw new CertificateException("The other process has another cluster key");
            }
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
