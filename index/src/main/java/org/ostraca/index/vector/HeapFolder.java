package org.ostraca.index.vector;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** The folder of a store that is itself in memory. */
public final class HeapFolder implements VectorFolder {
    private final NavigableMap<String, byte[]> files = new ConcurrentSkipListMap<>();

    @Override
    public List<String> list() {
        return List.copyOf(files.keySet());
    }

    @Override
    public ByteBuffer read(String name) throws IOException {
        byte[] contents = files.get(name);
        if (contents == null) {
            throw new NoSuchFileException(name);
        }
        return ByteBuffer.wrap(contents);
    }

    @Override
    public void write(String name, Contents contents) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        contents.writeTo(out);
        files.put(name, out.toByteArray());
    }

    @Override
    public void delete(String name) {
        files.remove(name);
    }
}
