package org.ostraca.storage.engine.mapdb;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the store in a mapped file. A replaced file is unlinked, never overwritten, since it may still be mapped. */
final class FileHome implements MapDbHome {
    private static final Logger LOG = LoggerFactory.getLogger(FileHome.class);
    private static final long SPARE_BYTES = 16 * 1024 * 1024;

    private final SealedFile file;
    private final FileChannel lock;

    FileHome(Path directory) throws IOException {
        this.file = new SealedFile(directory);
        this.lock = FileChannel.open(directory.resolve("LOCK"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }

    @Override
    public MapDbStore open() throws IOException {
        // To a second process, a store in use would look like one to discard.
        if (lock.tryLock() == null) {
            throw new IOException("another process is using it");
        }
        if (file.isSealed()) {
            file.verify();
            file.fillHoles();
            file.unseal();
        } else if (Files.deleteIfExists(file.data())) {
            LOG.info("Discarded {}, which was not closed cleanly", file.data());
        }
        return MapDbStore.inFile(file.data());
    }

    @Override
    public boolean hasRoomFor(long bytes) {
        return file.directory().toFile().getUsableSpace() > bytes + SPARE_BYTES;
    }

    @Override
    public MapDbStore rebuild(MapDbStore store) throws IOException {
        Files.delete(file.data());
        MapDbStore copy = MapDbStore.inFile(file.data());
        store.copyTo(copy);
        return copy;
    }

    @Override
    public MapDbStore restore(SealedFile checkpoint) throws IOException {
        Files.delete(file.data());
        return MapDbStore.inFile(Files.copy(checkpoint.data(), file.data()));
    }

    @Override
    public void export(MapDbStore store, Path target) throws IOException {
        store.flush();
        Files.copy(file.data(), target);
    }

    @Override
    public long diskBytes() {
        return file.data().toFile().length();
    }

    @Override
    public void close(boolean intact) throws IOException {
        try (lock) {
            if (intact) {
                file.seal();
            }
        }
    }
}
