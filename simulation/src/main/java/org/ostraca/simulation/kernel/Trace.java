package org.ostraca.simulation.kernel;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;

/** What happened in a run: a hash of every step and message, the rare paths that it took, and its anomalies. */
public final class Trace {
    private static final int MAX_ANOMALIES = 10;

    private final HashStream64 hash = Hashing.komihash5_0().hashStream();
    private final Map<String, Long> reached = new TreeMap<>();
    private final List<String> anomalies = new ArrayList<>();
    private final @Nullable Consumer<String> out;
    private long nanos;
    private String process = "";

    /** With no consumer, it is only hashed. */
    public Trace(@Nullable Consumer<String> out) {
        this.out = out;
    }

    void step(long now, String runningProcess) {
        nanos = now;
        process = runningProcess;
        hash.putLong(now).putInt(runningProcess.hashCode());
    }

    public void event(String text) {
        hash.putString(text);
        remark(() -> text);
    }

    public void message(String from, RawDocument body) {
        hash.putByteArray(body.toBytes());
        remark(() -> "from " + from + ": " + body.toJson());
    }

    /** A line that is printed, and not hashed. */
    public void remark(Supplier<String> text) {
        if (out != null) {
            out.accept(stamped(text.get()));
        }
    }

    public void reached(Enum<?> path) {
        reached(path.name());
    }

    public void reached(String name) {
        reached.merge(name, 1L, Long::sum);
    }

    public void anomaly(String text) {
        remark(() -> "ANOMALY " + text);
        if (anomalies.size() < MAX_ANOMALIES) {
            anomalies.add(stamped(text));
        }
    }

    public void anomaly(String text, Throwable cause) {
        StringWriter stack = new StringWriter();
        cause.printStackTrace(new PrintWriter(stack));
        anomaly(text + ": " + stack);
    }

    private String stamped(String text) {
        return String.format(Locale.ROOT, "%.6f %s %s", nanos / 1e9, process, text);
    }

    public long hash() {
        return hash.getAsLong();
    }

    /** By the names of the paths. */
    public Map<String, Long> reached() {
        return reached;
    }

    public List<String> anomalies() {
        return anomalies;
    }
}
