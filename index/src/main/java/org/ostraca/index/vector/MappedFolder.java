package org.ostraca.index.vector;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/** Files that are mapped into memory, so that the system's page cache holds what is in use and the heap nothing. */
public final class MappedFolder implements VectorFolder {
    private final Path path;
    private boolean closed;

    /** The directory is made with the first file. */
    public MappedFolder(Path path) {
        this.path = path;
    }

    @Override
    public List<String> list() throws IOException {
        if (!Files.isDirectory(path)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(path)) {
            return files.map(file -> String.valueOf(file.getFileName()))
                    .sorted()
                    .toList();
        }
    }

    @Override
    public ByteBuffer read(String name) throws IOException {
        try (FileChannel file = FileChannel.open(path.resolve(name))) {
            return file.map(FileChannel.MapMode.READ_ONLY, 0, Math.min(Integer.MAX_VALUE, file.size()));
        }
    }

    @Override
    public void write(String name, Contents contents) throws IOException {
        try (OutputStream out = create(name)) {
            contents.writeTo(out);
        } catch (IOException | RuntimeException e) {
            delete(name);
            throw e;
        }
    }

    private synchronized OutputStream create(String name) throws IOException {
        if (closed) {
            throw new IOException(path + " was closed");
        }
        Files.createDirectories(path);
        return Files.newOutputStream(path.resolve(name), StandardOpenOption.CREATE_NEW);
    }

    /** A mapping lasts until it is collected as garbage, and would keep the space of a file that was only unlinked. */
    @Override
    public synchronized void delete(String name) throws IOException {
        Path file = path.resolve(name);
        if (!closed && Files.exists(file)) {
            Files.write(file, new byte[0]);
            Files.delete(file);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
    }
}
