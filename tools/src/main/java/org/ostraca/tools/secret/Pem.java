package org.ostraca.tools.secret;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.cert.CRLException;
import java.security.cert.CertStore;
import java.security.cert.CertificateException;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CRLHolder;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CRLConverter;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.jspecify.annotations.Nullable;

/** Reads certificates and keys in PEM form. */
public final class Pem {
    private static final int MAX_FILE_BYTES = 1 << 20;

    private Pem() {}

    static List<X509Certificate> certificates(Path file) throws IOException, CertificateException {
        List<X509Certificate> chain = new ArrayList<>();
        for (Object item : items("TLS certificate", file)) {
            if (item instanceof X509CertificateHolder certificate) {
                chain.add(new JcaX509CertificateConverter().getCertificate(certificate));
            }
        }
        if (chain.isEmpty()) {
            throw new IOException(file + " has no certificate in PEM form, which begins -----BEGIN CERTIFICATE-----");
        }
        return chain;
    }

    /** Trusts what the file's certificates have signed, unless a list in the other file revokes it. */
    public static X509ExtendedTrustManager trust(Path authorities, @Nullable Path revocations) throws IOException {
        try {
            PKIXBuilderParameters rules = new PKIXBuilderParameters(
                    certificates(authorities).stream()
                            .map(certificate -> new TrustAnchor(certificate, null))
                            .collect(Collectors.toSet()),
                    null);
            rules.setRevocationEnabled(revocations != null);
            if (revocations != null) {
                rules.addCertStore(
                        CertStore.getInstance("Collection", new CollectionCertStoreParameters(lists(revocations))));
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(new CertPathTrustManagerParameters(rules));
            return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException e) {
            throw new IOException("The certificates in " + authorities + " cannot be used: " + e, e);
        }
    }

    private static List<X509CRL> lists(Path file) throws IOException, CRLException {
        List<X509CRL> lists = new ArrayList<>();
        for (Object item : items("revocation list", file)) {
            if (item instanceof X509CRLHolder list) {
                lists.add(new JcaX509CRLConverter().getCRL(list));
            }
        }
        if (lists.isEmpty()) {
            throw new IOException(file + " has no revocation list in PEM form, which begins -----BEGIN X509 CRL-----");
        }
        return lists;
    }

    static PrivateKey key(Path file, @Nullable String password) throws IOException {
        for (Object item : items("TLS key", file)) {
            Object plain = item instanceof PEMEncryptedKeyPair || item instanceof PKCS8EncryptedPrivateKeyInfo
                    ? decrypt(item, file, password)
                    : item;
            if ((plain instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : plain) instanceof PrivateKeyInfo key) {
                return new JcaPEMKeyConverter().getPrivateKey(key);
            }
        }
        throw new IOException(file + " has no private key in PEM form");
    }

    private static Object decrypt(Object item, Path file, @Nullable String password) throws IOException {
        if (password == null) {
            throw new IOException("The TLS key in " + file + " has a password: openssl pkey takes it off");
        }
        try {
            return item instanceof PEMEncryptedKeyPair pair
                    ? pair.decryptKeyPair(new BcPEMDecryptorProvider(password.toCharArray()))
                    : ((PKCS8EncryptedPrivateKeyInfo) item)
                            .decryptPrivateKeyInfo(new JcePKCSPBEInputDecryptorProviderBuilder()
                                    .setProvider(new BouncyCastleProvider())
                                    .build(password.toCharArray()));
        } catch (IOException | PKCSException e) {
            throw new IOException("The password does not fit the TLS key in " + file, e);
        }
    }

    private static List<Object> items(String what, Path file) throws IOException {
        String text = SecretText.read(what, file, MAX_FILE_BYTES);
        try (PEMParser parser = new PEMParser(new StringReader(text))) {
            List<Object> items = new ArrayList<>();
            for (Object item = parser.readObject(); item != null; item = parser.readObject()) {
                items.add(item);
            }
            return items;
        } catch (IOException | RuntimeException e) {
            throw new IOException("The " + what + " in " + file + " is not sound PEM: " + e.getMessage(), e);
        }
    }
}
