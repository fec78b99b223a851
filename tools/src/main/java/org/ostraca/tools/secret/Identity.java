package org.ostraca.tools.secret;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;

/** A private key with its certificate, and then that one's chain. */
public record Identity(PrivateKey key, List<X509Certificate> chain) {
    /** Both are PEM files, and may be the same one. What would fail each handshake fails here instead. */
    public static Identity read(Path certificateFile, Path keyFile, @Nullable String password) throws IOException {
        try {
            List<X509Certificate> chain = Pem.certificates(certificateFile);
            PrivateKey key = Pem.key(keyFile, password);
            if (!belongTogether(key, chain.get(0))) {
                throw new IOException(
                        "The key in " + keyFile + " is not that of the first certificate in " + certificateFile);
            }
            chain.get(0).checkValidity();
            return new Identity(key, chain);
        } catch (GeneralSecurityException e) {
            throw new IOException("The TLS certificate in " + certificateFile + " cannot be used: " + e, e);
        }
    }

    private static boolean belongTogether(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        if (!key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm())) {
            return false;
        }
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        return signature.verify(signed);
    }

    public KeyManager keyManager() throws GeneralSecurityException, IOException {
        char[] noPassword = {};
        // It never leaves memory, and PKCS12 would spend a good part of a second on encrypting the key.
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("key", key, noPassword, chain.toArray(X509Certificate[]::new));
        KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store, noPassword);
        return factory.getKeyManagers()[0];
    }

    @Override
    public String toString() {
        return chain.get(0).getSubjectX500Principal().getName();
    }
}
