package org.ostraca.embedded;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.process.Authentication;
import org.ostraca.server.process.Limits;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.SingleProcess;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.wire.ClientPort;

/**
 * A sharded cluster in this JVM: a router, and one replica of each shard. Any MongoDB driver can connect to it, from this
 * machine and without logging in. Several can run at once.
 *
 * <pre>{@code
 * try (Ostraca ostraca = Ostraca.builder().shards(2).inMemory().start();
 *         MongoClient client = MongoClients.create(ostraca.connectionString())) {
 *     client.getDatabase("shop").getCollection("orders").insertOne(new Document("total", 4));
 * }
 * }</pre>
 */
public final class Ostraca implements AutoCloseable {
    private final Parts parts;
    private final String connectionString;

    private Ostraca(Parts parts, String connectionString) {
        this.parts = parts;
        this.connectionString = connectionString;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Such as {@code mongodb://127.0.0.1:40123}. */
    public String connectionString() {
        return connectionString;
    }

    /** Closes the port, its connections and the storage. A second call does nothing. */
    @Override
    public void close() {
        // An interrupt, such as that of a test's timeout, would close the files before they are saved.
        boolean interrupted = Thread.interrupted();
        parts.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Takes either {@link #inMemory} or {@link #dataFolder}; the later call wins. It can start many clusters. */
    public static final class Builder {
        private @Nullable Integer shards;
        private int port;
        private boolean inMemory;
        private @Nullable Path dataFolder;

        private Builder() {}

        /** From 1 to 256. The default is 2, or as many as the data folder has. */
        public Builder shards(int shards) {
            this.shards = Limits.within("shards", shards, 1, Limits.MAX_SHARDS);
            return this;
        }

        /** The port on 127.0.0.1. The default, 0, picks a free one. */
        public Builder port(int port) {
            this.port = Limits.within("port", port, 0, Limits.MAX_PORT);
            return this;
        }

        /** Keeps the data on the heap, and its log in a temporary folder. Both are gone after {@link Ostraca#close}. */
        public Builder inMemory() {
            inMemory = true;
            dataFolder = null;
            return this;
        }

        /** Keeps the data as {@code ostraca up --data} does, in a folder that is made if it is not there. */
        public Builder dataFolder(Path folder) {
            dataFolder = folder.toAbsolutePath().normalize();
            inMemory = false;
            return this;
        }

        /**
         * Returns once clients can use the cluster. If it throws, nothing is left running.
         *
         * @throws UncheckedIOException if the port or the data folder cannot be used
         * @throws IllegalStateException if it has not been told where to keep the data
         */
        @SuppressWarnings("AddressSelection") // It is a literal, so there is only one.
        public Ostraca start() {
            if (!inMemory && dataFolder == null) {
                throw new IllegalStateException("Say where the data goes: call inMemory() or dataFolder(path)");
            }
            Parts parts = new Parts();
            try {
                SingleProcess.Settings settings = new SingleProcess.Settings(
                        ClientPort.plain(new InetSocketAddress("127.0.0.1", port)),
                        dataFolder == null ? parts.temporaryFolder() : dataFolder,
                        inMemory ? EngineKind.MEMORY : null,
                        shards,
                        Retention::standard);
                return new Ostraca(parts, SingleProcess.start(settings, Authentication.OFF, parts));
            } catch (IOException e) {
                parts.close();
                throw new UncheckedIOException(e.getMessage(), e);
            } catch (RuntimeException | Error e) {
                parts.close();
                throw e;
            }
        }
    }
}
