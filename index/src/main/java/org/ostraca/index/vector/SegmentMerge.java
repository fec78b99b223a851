package org.ostraca.index.vector;

import java.io.IOException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.vector.VectorField;

/** Makes one segment of several. It goes on from the graph of the first, unless that has too many dead nodes. */
public final class SegmentMerge {
    /** What a node takes in the heap while its graph is built: for each link, and besides. */
    private static final int LINK_BYTES = 16;

    private static final int NODE_BYTES = 240;

    /** A file is mapped as one buffer. */
    private static final long MAX_FILE_BYTES = 1L << 30;

    private final List<VectorSegment> sources;
    private final VectorField field;
    private final int minGraph;
    private final boolean extendsFirst;
    /** For each node of each source, its place in the result or -1. */
    private final int[][] places;

    private record Origin(int source, int node, byte[] locator) {}

    private SegmentMerge(List<VectorSegment> sources, VectorField field, int minGraph) {
        this.sources = sources;
        this.field = field;
        this.minGraph = minGraph;
        extendsFirst = sources.get(0).hasGraph() && !isWasteful(sources.get(0));
        places = new int[sources.size()][];
    }

    /**
     * The merge that is due, or null. A segment takes in the smaller ones once they are worth its while, so sizes fall by that
     * ratio from one to the next, and a node is added to few graphs in its life.
     *
     * @param minGraph fewer nodes are as quickly compared one by one
     * @param heapBytes what a merge may take, which bounds the size of a segment
     */
    public static @Nullable SegmentMerge choose(
            List<VectorSegment> segments, VectorField field, int minGraph, int ratio, long heapBytes) {
        long maxNodes = heapBytes / nodeBytes(field);
        List<VectorSegment> bySize = segments.stream()
                .sorted(Comparator.comparingInt(VectorSegment::live).reversed())
                .toList();
        for (int i = 0; i < bySize.size(); i++) {
            VectorSegment first = bySize.get(i);
            List<VectorSegment> sources = new ArrayList<>(List.of(first));
            long nodes = first.size();
            long bytes = first.vectors.bytes();
            long added = 0;
            for (VectorSegment other : bySize.subList(i + 1, bySize.size())) {
                if (nodes + other.live() <= maxNodes && bytes + other.vectors.bytes() <= MAX_FILE_BYTES) {
                    sources.add(other);
                    added += other.live();
                    nodes += other.live();
                    bytes += other.vectors.bytes();
                }
            }
            if (isWasteful(first) || (!first.hasGraph() && first.live() >= minGraph) || added * ratio >= first.live()) {
                return new SegmentMerge(sources, field, minGraph);
            }
        }
        return null;
    }

    private static long nodeBytes(VectorField field) {
        return NODE_BYTES + (long) LINK_BYTES * field.links();
    }

    private static boolean isWasteful(VectorSegment segment) {
        return segment.size() - segment.live() > segment.size() / 4;
    }

    public List<VectorSegment> sources() {
        return sources;
    }

    /** About what it writes. */
    public long fileBytes() {
        return sources.stream().mapToLong(source -> source.vectors.bytes()).sum();
    }

    public long heapBytes() {
        return nodeBytes(field)
                * (sources.stream().mapToLong(VectorSegment::live).sum()
                        + sources.get(0).size()
                        - sources.get(0).live());
    }

    /** Writes the segment, which {@link #replace} then puts in its place. The check throws to stop the work. */
    public VectorSegment run(VectorFolder folder, String name, Runnable check) throws IOException {
        VectorFile vectors = VectorFile.write(folder, name + VectorSegment.VECTORS, field, nodes(check));
        try {
            GraphFile graph = vectors.size < minGraph
                    ? null
                    : GraphFile.build(
                            folder,
                            name + VectorSegment.GRAPH,
                            field,
                            vectors,
                            extendsFirst ? sources.get(0).graph : null,
                            extendsFirst ? places[0] : new int[0],
                            check);
            return new VectorSegment(folder, name, vectors, graph);
        } catch (IOException | RuntimeException e) {
            folder.delete(name + VectorSegment.VECTORS);
            throw e;
        }
    }

    private List<VectorNode> nodes(Runnable check) {
        List<Origin> origins = new ArrayList<>();
        for (int i = 0; i < places.length; i++) {
            VectorSegment source = sources.get(i);
            places[i] = new int[source.size()];
            Arrays.fill(places[i], -1);
            for (int node = 0; node < source.size(); node++) {
                if (source.isLive(node) || (i == 0 && extendsFirst)) {
                    origins.add(new Origin(i, node, source.locator(node)));
                }
            }
        }
        origins.sort(Comparator.comparing(Origin::locator, Arrays::compareUnsigned));
        for (int place = 0; place < origins.size(); place++) {
            places[origins.get(place).source][origins.get(place).node] = place;
        }
        return new AbstractList<>() {
            @Override
            public VectorNode get(int place) {
                check.run();
                return sources.get(origins.get(place).source).vectors.node(origins.get(place).node);
            }

            @Override
            public int size() {
                return origins.size();
            }
        };
    }

    /** The segments as they are now, with the result for the sources. What has died in those meanwhile is dead in it. */
    public List<VectorSegment> replace(List<VectorSegment> segments, VectorSegment result) {
        List<String> names = sources.stream().map(VectorSegment::name).toList();
        List<VectorSegment> kept = new ArrayList<>();
        BitSet dead = new BitSet();
        dead.set(0, result.size());
        for (VectorSegment segment : segments) {
            int source = names.indexOf(segment.name());
            if (source < 0) {
                kept.add(segment);
                continue;
            }
            for (int node = segment.dead.nextClearBit(0);
                    node < segment.size();
                    node = segment.dead.nextClearBit(node + 1)) {
                dead.clear(places[source][node]);
            }
        }
        kept.add(0, result.without(dead));
        return kept;
    }
}
