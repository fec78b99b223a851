package org.ostraca.server.secret;

import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.spec.ECGenParameterSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.util.IPAddress;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "secrets",
        description =
                "Makes a cluster key, a root password and a self-signed TLS certificate. It keeps those that exist.")
public final class SecretsCommand implements Callable<Integer> {
    @Parameters(paramLabel = "DIR", description = "The folder for cluster.key, root-password, tls.crt and tls.key.")
    private Path folder = Path.of("");

    @Option(
            names = "--hosts",
            split = "\\s*,\\s*",
            splitSynopsisLabel = ",",
            paramLabel = "NAME",
            description = "The names and addresses by which clients reach the routers, besides localhost.")
    private List<String> hosts = new ArrayList<>();

    @Override
    public Integer call() throws GeneralSecurityException {
        for (String host : hosts) {
            if (!host.strip().matches("[\\w*.:-]+") || (host.contains(":") && !IPAddress.isValid(host.strip()))) {
                System.err.println("--hosts takes host names and IP addresses without ports, not '" + host + "'");
                return ExitCode.USAGE;
            }
        }
        try {
            Files.createDirectories(folder);
            for (String name : List.of("cluster.key", "root-password")) {
                if (isMissing(name)) {
                    SecretFiles.writeRandom(folder.resolve(name).toAbsolutePath());
                    System.out.println("Made " + folder.resolve(name));
                }
            }
            if (isMissing("tls.crt")) {
                writeCertificate();
            }
            return ExitCode.OK;
        } catch (IOException e) {
            System.err.println("Cannot write the secrets: " + e);
            return ExitCode.SOFTWARE;
        }
    }

    private void writeCertificate() throws IOException, GeneralSecurityException {
        if (Files.exists(folder.resolve("tls.key"))) {
            throw new FileAlreadyExistsException(
                    folder.resolve("tls.key").toString(),
                    null,
                    "it has no tls.crt beside it: delete it to get a new pair");
        }
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"));
        KeyPair pair = generator.generateKeyPair();
        List<String> names = Stream.concat(
                        Stream.of("localhost", "127.0.0.1", "::1"),
                        hosts.stream().map(String::strip))
                .toList();
        String certificate = pem(Certificates.selfSigned(pair, names));
        write("tls.key", pem(new JcaPKCS8Generator(pair.getPrivate(), null)), SecretFiles.PRIVATE);
        write("tls.crt", certificate, "rw-r--r--");
    }

    private static String pem(Object item) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(item);
        }
        return text.toString();
    }

    private boolean isMissing(String name) {
        boolean missing = !Files.exists(folder.resolve(name));
        if (!missing) {
            System.out.println("Kept " + folder.resolve(name));
        }
        return missing;
    }

    private void write(String name, String text, String permissions) throws IOException {
        SecretFiles.write(folder.resolve(name).toAbsolutePath(), text, permissions);
        System.out.println("Made " + folder.resolve(name));
    }
}
