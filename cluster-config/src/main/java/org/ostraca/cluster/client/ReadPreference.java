package org.ostraca.cluster.client;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.cluster.catalog.Node;

/**
 * Which replicas a client lets serve its reads.
 *
 * @param tagSets tried in order, until one matches a replica. A replica's only tag is its node's {@code zone}
 * @param maxStalenessSeconds zero for no limit
 * @param causal the read must see what its session has seen
 * @param zone the router's own, or empty
 */
public record ReadPreference(
        Mode mode, List<BsonDocument> tagSets, long maxStalenessSeconds, boolean causal, String zone) {
    public static final ReadPreference PRIMARY = new ReadPreference(Mode.PRIMARY, List.of(), 0, false, "");

    public enum Mode {
        PRIMARY,
        PRIMARY_PREFERRED,
        SECONDARY,
        SECONDARY_PREFERRED,
        NEAREST
    }

    /** The nodes that the tags allow, those in the router's zone first and otherwise in random order. */
    List<Node> choose(List<Node> nodes, Random random) {
        for (BsonDocument tags : tagSets.isEmpty() ? List.of(new BsonDocument()) : tagSets) {
            List<Node> matching = new ArrayList<>(
                    nodes.stream().filter(node -> matches(tags, node)).toList());
            if (!matching.isEmpty()) {
                Collections.shuffle(matching, random);
                matching.sort(Comparator.comparing(node -> !node.zone().equals(zone)));
                return matching;
            }
        }
        return List.of();
    }

    private static boolean matches(BsonDocument tags, Node node) {
        return tags.isEmpty()
                || (!node.zone().isEmpty() && tags.equals(new BsonDocument("zone", new BsonString(node.zone()))));
    }
}
