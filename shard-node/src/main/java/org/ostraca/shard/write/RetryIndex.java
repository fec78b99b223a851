package org.ostraca.shard.write;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ostraca.cluster.protocol.RetryRecord;

/**
 * Which of a command's retry records can hold a statement. A long command leaves a record for each of its turns on the
 * writer, and reading them all at each turn would take time by the square of its length.
 */
final class RetryIndex {
    private static final int STATEMENTS_PER_BLOCK = 8;

    /** For each block of statements, the numbers of the records that have one of them. */
    private final Map<Integer, List<Integer>> blocks = new HashMap<>();

    private int records;

    /** How many it has been given. */
    int records() {
        return records;
    }

    /** Takes the entries of the next record. */
    void add(List<RetryRecord.Entry> entries) {
        entries.stream()
                .map(entry -> entry.result().id() / STATEMENTS_PER_BLOCK)
                .distinct()
                .forEach(block -> blocks.computeIfAbsent(block, first -> new ArrayList<>())
                        .add(records));
        records++;
    }

    List<Integer> recordsWith(int statement) {
        return blocks.getOrDefault(statement / STATEMENTS_PER_BLOCK, List.of());
    }
}
