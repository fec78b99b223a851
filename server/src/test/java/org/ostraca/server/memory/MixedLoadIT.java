package org.ostraca.server.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.Deadline;
import org.ostraca.server.harness.Background;

/**
 * Large requests of all kinds at once, against heaps of 256 MB. Each gets the right answer or is refused for lack of
 * memory, and no process ends. {@code -Dload.minutes} and {@code -Dload.clients} say how long and how many.
 */
@Tag("alone")
@Timeout(value = 1, unit = TimeUnit.DAYS)
class MixedLoadIT {
    private static final Duration LENGTH =
            Duration.ofSeconds((long) (60 * Double.parseDouble(System.getProperty("load.minutes", "1"))));
    private static final int CLIENTS = Integer.getInteger("load.clients", 12);
    private static final Set<Integer> OUT_OF_MEMORY = Set.of(146, 292);

    private final Map<String, Integer> outcomes = new ConcurrentSkipListMap<>();

    @TempDir
    private Path folder;

    @Test
    void oneProcess() {
        try (SmallServer server = SmallServer.single(folder, 256)) {
            load(server);
        }
    }

    @Test
    void cluster() {
        try (SmallServer server = SmallServer.cluster(folder, 256)) {
            load(server);
        }
    }

    private void load(SmallServer server) {
        AtomicInteger turns = new AtomicInteger();
        AtomicInteger points = new AtomicInteger();
        try (LargeQueries queries = new LargeQueries(server)) {
            List<Map.Entry<String, Runnable>> kinds =
                    List.copyOf(queries.byName().entrySet());
            try (Background large = new Background(
                            CLIENTS, client -> attempt(kinds.get(turns.getAndIncrement() % kinds.size())));
                    Background small = new Background(1, client -> queries.readAndWriteOne(points.incrementAndGet()))) {
                Deadline clock = new Deadline(SystemEnv.INSTANCE, 0);
                while (clock.elapsedMillis() < LENGTH.toMillis() || turns.get() < kinds.size()) {
                    small.awaitMore(20);
                    large.awaitMore(0);
                }
                large.finish();
                small.finish();
            } finally {
                System.out.println(outcomes + ", point operations=" + 2 * points.get());
            }
        }
        server.awaitNothingReserved();
        int answered = outcomes.entrySet().stream()
                .filter(outcome -> !outcome.getKey().endsWith("refused"))
                .mapToInt(Map.Entry::getValue)
                .sum();
        assertThat(answered).as("%s", outcomes).isGreaterThan(turns.get() / 2);
    }

    private void attempt(Map.Entry<String, Runnable> kind) {
        try {
            kind.getValue().run();
            outcomes.merge(kind.getKey(), 1, Integer::sum);
        } catch (MongoException e) {
            if (!OUT_OF_MEMORY.contains(e.getCode())) {
                throw new AssertionError(kind.getKey(), e);
            }
            outcomes.merge(kind.getKey() + " refused", 1, Integer::sum);
        }
    }
}
