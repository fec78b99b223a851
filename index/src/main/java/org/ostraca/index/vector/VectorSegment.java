package org.ostraca.index.vector;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.vector.VectorField;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Some nodes, perhaps their graph, and which of them are dead. Its files are deleted when the last user lets go of them. */
public final class VectorSegment {
    static final String VECTORS = ".vectors";
    static final String GRAPH = ".graph";

    private static final Logger LOG = LoggerFactory.getLogger(VectorSegment.class);

    final VectorFile vectors;
    final @Nullable GraphFile graph;
    final BitSet dead;
    private final Home home;
    private final int live;

    /** What all states of a segment share. */
    record Home(VectorFolder folder, String name, AtomicInteger users) {}

    VectorSegment(VectorFolder folder, String name, VectorFile vectors, @Nullable GraphFile graph) {
        this(new Home(folder, name, new AtomicInteger(1)), vectors, graph, new BitSet());
    }

    private VectorSegment(Home home, VectorFile vectors, @Nullable GraphFile graph, BitSet dead) {
        this.home = home;
        this.vectors = vectors;
        this.graph = graph;
        this.dead = dead;
        live = vectors.size - dead.cardinality();
    }

    /** A segment without a graph, of at least one node. */
    public static VectorSegment write(VectorFolder folder, String name, VectorField field, List<VectorNode> nodes)
            throws IOException {
        List<VectorNode> sorted = nodes.stream()
                .sorted(Comparator.comparing(VectorNode::locator, Arrays::compareUnsigned))
                .toList();
        return new VectorSegment(folder, name, VectorFile.write(folder, name + VECTORS, field, sorted), null);
    }

    /** The sound segments whose names start so, those with graphs first, and no node dead. The other such files are deleted. */
    public static List<VectorSegment> load(VectorFolder folder, String prefix, VectorField field) throws IOException {
        Set<String> files = new TreeSet<>(folder.list());
        files.removeIf(file -> !file.startsWith(prefix));
        List<VectorSegment> segments = new ArrayList<>();
        for (String file : List.copyOf(files)) {
            VectorFile vectors = file.endsWith(VECTORS) ? VectorFile.read(folder, file, field) : null;
            if (vectors != null) {
                String name = file.substring(0, file.length() - VECTORS.length());
                GraphFile graph = files.contains(name + GRAPH) ? GraphFile.read(folder, name + GRAPH) : null;
                segments.add(graph == null ? segments.size() : 0, new VectorSegment(folder, name, vectors, graph));
                files.remove(file);
                if (graph != null) {
                    files.remove(name + GRAPH);
                }
            }
        }
        for (String file : files) {
            folder.delete(file);
        }
        return segments;
    }

    public String name() {
        return home.name;
    }

    public int size() {
        return vectors.size;
    }

    public int live() {
        return live;
    }

    public long fileBytes() {
        return vectors.bytes() + (graph == null ? 0 : graph.bytes());
    }

    public boolean hasGraph() {
        return graph != null;
    }

    public boolean isLive(int node) {
        return !dead.get(node);
    }

    public byte[] locator(int node) {
        return vectors.locator(node);
    }

    public long fingerprint(int node) {
        return vectors.fingerprint(node);
    }

    /** The first live node of the document, or -1. */
    public int find(byte[] locator) {
        int first = vectors.find(locator);
        return first < 0 || isLive(first) ? first : findFrom(first, locator);
    }

    /** The same from a node on. A document has several only in a segment that was just loaded. */
    public int findFrom(int start, byte[] locator) {
        int node = dead.nextClearBit(start);
        return node < vectors.size && vectors.compare(node, locator) == 0 ? node : -1;
    }

    /** The same files, with these nodes dead too. */
    public VectorSegment without(BitSet nodes) {
        if (nodes.isEmpty()) {
            return this;
        }
        BitSet all = (BitSet) dead.clone();
        all.or(nodes);
        return new VectorSegment(home, vectors, graph, all);
    }

    /** Whoever made or loaded it is its first user. Only a user can let another in. */
    public void retain() {
        home.users.incrementAndGet();
    }

    public void release() {
        if (home.users.decrementAndGet() == 0) {
            try {
                home.folder.delete(home.name + VECTORS);
                home.folder.delete(home.name + GRAPH);
            } catch (IOException e) {
                LOG.warn("The files of the vector segment {} stay until the next start", home.name, e);
            }
        }
    }
}
