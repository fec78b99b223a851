package org.ostraca.storage.engine.mapdb;

import java.nio.file.Path;

/** Keeps the store as objects on the heap, so that the garbage collector reclaims what is deleted. */
final class HeapHome implements MapDbHome {
    @Override
    public MapDbStore open() {
        return MapDbStore.onHeap();
    }

    @Override
    public boolean hasRoomFor(long bytes) {
        return true;
    }

    @Override
    public MapDbStore rebuild(MapDbStore store) {
        MapDbStore copy = MapDbStore.onHeap();
        store.copyTo(copy);
        return copy;
    }

    @Override
    public MapDbStore restore(SealedFile checkpoint) {
        try (MapDbStore source = MapDbStore.readOnly(checkpoint.data())) {
            return rebuild(source);
        }
    }

    @Override
    public void export(MapDbStore store, Path file) {
        try (MapDbStore target = MapDbStore.inFile(file)) {
            store.copyTo(target);
        }
    }

    @Override
    public long diskBytes() {
        return 0;
    }

    @Override
    public void close(boolean intact) {}
}
