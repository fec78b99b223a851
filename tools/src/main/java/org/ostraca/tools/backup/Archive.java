package org.ostraca.tools.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.bson.RawBsonDocument;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Records;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.name.Namespace;

/**
 * A backup's file. It is a ZIP file of:
 *
 * <pre>
 * format             "Ostraca backup 1"
 * N.bson             one collection's documents, one after another
 * manifest.bson      the {@link Manifest}, as a record
 * manifest.sha256    its checksum
 * </pre>
 */
final class Archive implements Image, AutoCloseable {
    private static final String FORMAT_FILE = "format";
    private static final String FORMAT = "Ostraca backup 1";
    private static final String MANIFEST = "manifest.bson";
    private static final String MANIFEST_CHECKSUM = "manifest.sha256";

    private final ZipFile zip;
    private final Manifest manifest;

    private Archive(ZipFile zip) throws IOException {
        this.zip = zip;
        String format = new String(readAll(FORMAT_FILE), UTF_8);
        if (!format.equals(FORMAT)) {
            throw new IOException("it is not in the format \"" + FORMAT + "\": a newer Ostraca may have written it");
        }
        byte[] bytes = readAll(MANIFEST);
        check(MANIFEST, sha256().digest(bytes), readAll(MANIFEST_CHECKSUM));
        manifest = Records.fromBytes(bytes, Manifest.class);
        for (Manifest.Contents contents : manifest.contents()) {
            try (DigestInputStream in = new DigestInputStream(open(contents.file()), sha256())) {
                in.transferTo(OutputStream.nullOutputStream());
                check(
                        "the documents of " + contents.namespace(),
                        in.getMessageDigest().digest(),
                        contents.checksum());
            }
        }
    }

    /** Reads the whole file, and throws unless all of it is as it was written. */
    static Archive open(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new IOException("There is no file " + file);
        }
        ZipFile zip = null;
        try {
            zip = new ZipFile(file.toFile());
            return new Archive(zip);
        } catch (IOException e) {
            if (zip != null) {
                zip.close();
            }
            throw new IOException(
                    file + " is damaged, or is no backup of Ostraca's, and nothing was restored: " + e.getMessage(), e);
        }
    }

    private static void check(String what, byte[] found, byte[] recorded) throws IOException {
        if (!Arrays.equals(found, recorded)) {
            throw new IOException("the checksum of " + what + " is wrong");
        }
    }

    private InputStream open(String name) throws IOException {
        ZipEntry entry = zip.getEntry(name);
        if (entry == null) {
            throw new IOException("it lacks its part '" + name + "'");
        }
        return new BufferedInputStream(zip.getInputStream(entry));
    }

    private byte[] readAll(String name) throws IOException {
        try (InputStream in = open(name)) {
            return in.readAllBytes();
        }
    }

    @Override
    public Manifest manifest() {
        return manifest;
    }

    /** It checks them again, since the file may have changed since it was opened. */
    @Override
    public void read(Manifest.Contents contents, Consumer<RawBsonDocument> reader) throws IOException {
        try (DigestInputStream in = new DigestInputStream(open(contents.file()), sha256())) {
            for (long read = 0; read < contents.documents(); read++) {
                byte[] head = Arrays.copyOf(in.readNBytes(Integer.BYTES), Integer.BYTES);
                int length =
                        ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN).getInt();
                if (length <= Integer.BYTES || length > BsonLimits.MAX_MESSAGE_BYTES) {
                    throw new IOException("a document of " + contents.namespace() + " is damaged");
                }
                byte[] document = Arrays.copyOf(head, length);
                in.readNBytes(document, Integer.BYTES, length - Integer.BYTES);
                reader.accept(new RawBsonDocument(document));
            }
            check(
                    "the documents of " + contents.namespace(),
                    in.getMessageDigest().digest(),
                    contents.checksum());
        }
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Writes an archive under another name, which only its owner can read. It gets its own once it is whole and synced. */
    static final class Draft implements AutoCloseable {
        private final Path file;
        private final Path draft;
        private final ZipOutputStream zip;
        private final List<Manifest.Contents> contents = new ArrayList<>();

        Draft(Path file) throws IOException {
            if (Files.exists(file)) {
                throw new IOException(file + " exists already: name a new file");
            }
            this.file = file;
            Path folder = requireNonNull(file.toAbsolutePath().getParent());
            if (!Files.isDirectory(folder)) {
                throw new IOException("There is no folder " + folder);
            }
            draft = Files.createTempFile(folder, file.getFileName() + ".", ".partial");
            // Ctrl-C ends the process without closing this.
            draft.toFile().deleteOnExit();
            zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)));
            zip.setLevel(Deflater.BEST_SPEED);
            add(FORMAT_FILE, FORMAT.getBytes(UTF_8));
        }

        private void add(String name, byte[] bytes) throws IOException {
            zip.putNextEntry(new ZipEntry(name));
            zip.write(bytes);
        }

        void add(Namespace namespace, Iterator<RawBsonDocument> documents) throws IOException {
            String name = contents.size() + ".bson";
            zip.putNextEntry(new ZipEntry(name));
            DigestOutputStream digest = new DigestOutputStream(zip, sha256());
            OutputStream out = new BufferedOutputStream(digest, 1 << 16);
            long count = 0;
            for (; documents.hasNext(); count++) {
                out.write(ByteBufUtil.getBytes(
                        Unpooled.wrappedBuffer(documents.next().getByteBuffer().asNIO())));
            }
            out.flush();
            contents.add(new Manifest.Contents(
                    namespace.toString(), name, count, digest.getMessageDigest().digest()));
        }

        Manifest finish(long clusterTime, Manifest definitions) throws IOException {
            Manifest manifest = new Manifest(
                    clusterTime,
                    definitions.collections(),
                    definitions.users(),
                    definitions.roles(),
                    contents,
                    definitions.procedures());
            byte[] bytes = Records.toBytes(manifest);
            add(MANIFEST, bytes);
            add(MANIFEST_CHECKSUM, sha256().digest(bytes));
            zip.close();
            AtomicFiles.sync(draft);
            Files.move(draft, file);
            // Until its folder is synced, a loss of power could take the new name away.
            AtomicFiles.sync(requireNonNull(draft.getParent()));
            return manifest;
        }

        @Override
        public void close() throws IOException {
            try (zip) {
                Files.deleteIfExists(draft);
            }
        }
    }
}
