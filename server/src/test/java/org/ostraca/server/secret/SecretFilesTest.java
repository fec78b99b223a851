package org.ostraca.server.secret;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.X509KeyManager;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Keys and certificates as people save them. */
class SecretFilesTest {
    private static final String KEY = "0123456789abcdefghij+/0123456789ABCDEFGHIJ==";

    @TempDir
    Path folder;

    private Path file(String text) throws IOException {
        return file(text.getBytes(UTF_8));
    }

    private Path file(byte[] bytes) throws IOException {
        return Files.write(Files.createTempFile(folder, "secret", ""), bytes);
    }

    private int secrets(String name, String... options) {
        return new CommandLine(new SecretsCommand())
                .execute(Stream.concat(Stream.of(folder.resolve(name).toString()), Stream.of(options))
                        .toArray(String[]::new));
    }

    @Test
    void aClusterKeyIsTheSameHoweverItsLinesEnd() throws IOException {
        PublicKey expected = publicKeyOf(KEY);
        for (String saved : List.of(KEY + "\n", "\uFEFF" + KEY + "\r\n", " " + KEY.replace("+/", "+/\n\t") + "\n\n")) {
            assertThat(publicKeyOf(saved)).isEqualTo(expected);
        }
        assertThat(publicKeyOf(KEY + "x")).isNotEqualTo(expected);
    }

    private PublicKey publicKeyOf(String secret) throws IOException {
        X509KeyManager keys =
                (X509KeyManager) ClusterKey.read(file(secret)).raftTls().keys();
        return keys.getCertificateChain(keys.chooseServerAlias("EC", null, null))[0].getPublicKey();
    }

    @Test
    void aBadClusterKeyIsNamedWithoutBeingShown() throws IOException {
        Map.of(
                        file("too short"),
                        "at least 32",
                        file(""),
                        "has 0 characters",
                        file(KEY.getBytes(UTF_16)),
                        "not UTF-8",
                        file(KEY.getBytes(UTF_16LE)),
                        "plain ASCII",
                        file(KEY.repeat(100)),
                        "more than 4096 bytes",
                        folder.resolve("absent"),
                        "NoSuchFile",
                        folder,
                        "directory")
                .forEach((file, cause) -> assertThatThrownBy(() -> ClusterKey.read(file))
                        .hasMessageContainingAll(file.toString(), cause)
                        .hasMessageNotContainingAny("abcdefghij", "too short"));
    }

    @Test
    void secretsAreMadeOnceAndKeptPrivate() throws IOException {
        assertThat(secrets("made", "--hosts=db.example, 10.0.0.7")).isZero();
        Path made = folder.resolve("made");
        String password = Files.readString(made.resolve("root-password"));
        assertThat(secrets("made")).isZero();

        assertThat(made.resolve("root-password"))
                .content()
                .isEqualTo(password)
                .isNotEqualTo(Files.readString(made.resolve("cluster.key")));
        for (String name : List.of("cluster.key", "root-password", "tls.key")) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(made.resolve(name))))
                    .isEqualTo("rw-------");
        }
        assertThat(secrets("other", "--hosts=db.example:27017")).isEqualTo(2);
    }

    @Test
    void aCertificateAndItsKeyComeInOneFileOrTwo() throws Exception {
        secrets("a");
        secrets("b");
        String certificate = Files.readString(folder.resolve("a/tls.crt"));
        String key = Files.readString(folder.resolve("a/tls.key"));
        for (String both : List.of(
                certificate + key,
                "Bag Attributes\n" + key + "\n" + certificate,
                "\uFEFF" + (key + certificate).replace("\n", "\r\n"),
                rsa(Instant.now().plusSeconds(3_600)))) {
            assertThat(new ClientTls(file(both), file(both), null)).isNotNull();
        }

        Path alone = file(certificate);
        Path expired = file(rsa(Instant.now().minusSeconds(3_600)));
        assertThatThrownBy(() -> new ClientTls(alone, alone, null)).hasMessageContaining("has no private key");
        assertThatThrownBy(() -> new ClientTls(file(key), file(key), null)).hasMessageContaining("has no certificate");
        assertThatThrownBy(() -> new ClientTls(alone, folder.resolve("b/tls.key"), null))
                .hasMessageContaining("is not that of");
        assertThatThrownBy(() -> new ClientTls(alone, expired, null)).hasMessageContaining("is not that of");
        assertThatThrownBy(() -> new ClientTls(expired, expired, null)).hasMessageContaining("Expired");
        assertThatThrownBy(() -> new ClientTls(file(certificate.substring(0, 200)), alone, null))
                .hasMessageContaining("not sound PEM");
    }

    /** A certificate with its key in the older form, which begins BEGIN RSA PRIVATE KEY. */
    private static String rsa(Instant end) throws Exception {
        KeyPair pair = KeyPairGenerator.getInstance("RSA").generateKeyPair();
        X500Name name = new X500Name("CN=test");
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(new JcaX509v3CertificateBuilder(
                            name, BigInteger.ONE, new Date(0), Date.from(end), name, pair.getPublic())
                    .build(new JcaContentSignerBuilder("SHA256withRSA").build(pair.getPrivate())));
            writer.writeObject(pair.getPrivate());
        }
        return text.toString();
    }
}
