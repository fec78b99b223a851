package org.ostraca.base.memory;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** Memory for what only saves time. It is the first to go when an operation needs more. Safe on any thread. */
public final class CacheMemory {
    /** Grants nothing. */
    public static final CacheMemory NONE = new CacheMemory(MemoryContext.root("caches", 0));

    private final MemoryContext context;
    private final Map<Cache, Long> held = Collections.synchronizedMap(new LinkedHashMap<>());

    /** What holds such memory. It reserves and releases under a lock of its own. */
    public interface Cache {
        /** Forgets its contents and releases their memory. Any thread may call it. */
        void clear();
    }

    CacheMemory(MemoryContext context) {
        this.context = context;
    }

    public boolean tryReserve(Cache cache, long bytes) {
        if (bytes > context.free()) {
            return false;
        }
        context.add(bytes);
        held.merge(cache, bytes, Long::sum);
        return true;
    }

    /** Gives back all that the cache has reserved. */
    public void release(Cache cache) {
        Long bytes = held.remove(cache);
        if (bytes != null) {
            context.add(-bytes);
        }
    }

    long used() {
        return context.used();
    }

    /** Clears caches until this much is freed, if they hold that much. */
    void shrinkBy(long bytes) {
        long left = context.used() - bytes;
        for (Iterator<Cache> caches = new ArrayList<>(held.keySet()).iterator();
                left >= 0 && context.used() > left && caches.hasNext(); ) {
            caches.next().clear();
        }
    }
}
