package org.ostraca.base.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;

/** A node of the tree: a count of bytes that includes its children's, and a limit. Safe on any thread. */
public final class MemoryContext {
    private final String name;
    private final @Nullable MemoryContext parent;
    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final List<MemoryContext> children = new ArrayList<>();

    private MemoryContext(String name, @Nullable MemoryContext parent, long limit) {
        this.name = name;
        this.parent = parent;
        this.limit = limit;
    }

    static MemoryContext root(String name, long limit) {
        return new MemoryContext(name, null, limit);
    }

    /** Only for as long as the tree is being built. */
    MemoryContext child(String childName, long childLimit) {
        MemoryContext child = new MemoryContext(childName, this, childLimit);
        children.add(child);
        return child;
    }

    public long limit() {
        return limit;
    }

    public long used() {
        return used.get();
    }

    /** Whether it is past its own limit, whatever those above it hold. */
    public boolean isSpent() {
        return used() > limit;
    }

    /** What can be added before this context, or one above it, is at its limit. Negative past that. */
    long free() {
        long own = limit - used();
        return parent == null ? own : Math.min(own, parent.free());
    }

    /** Counts memory here and in all the contexts above. A negative count frees some. */
    public void add(long bytes) {
        used.addAndGet(bytes);
        if (parent != null) {
            parent.add(bytes);
        }
    }

    /** This one and all below it. */
    Stream<MemoryContext> all() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(MemoryContext::all));
    }

    public String name() {
        return name;
    }

    Doc describe() {
        Doc description = Doc.doc().add("reservedBytes", used()).add("limitBytes", limit);
        children.forEach(child -> description.add(child.name, child.describe()));
        return description;
    }
}
