package org.ostraca.cluster.placement;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Which shard owns each bucket, for every collection at once. The runs are in order and leave no gap. */
public record BucketMap(List<Run> runs) {
    public record Run(BucketRange buckets, String shard) {}

    public static BucketMap even(List<String> shards) {
        List<Run> runs = new ArrayList<>();
        for (int i = 0; i < shards.size(); i++) {
            int from = i * BucketRange.BUCKETS / shards.size();
            int to = (i + 1) * BucketRange.BUCKETS / shards.size();
            runs.add(new Run(new BucketRange(from, to), shards.get(i)));
        }
        return new BucketMap(runs);
    }

    public String owner(Token token) {
        return owner(token.bucket());
    }

    public String owner(int bucket) {
        int low = 0;
        int high = runs.size() - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (bucket < runs.get(middle).buckets.to()) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return runs.get(low).shard;
    }

    public int countOf(String shard) {
        return rangesOf(shard).stream().mapToInt(BucketRange::size).sum();
    }

    /** Gives the buckets to the shard. Neighbouring runs of one shard become one. */
    public BucketMap reassign(BucketRange moved, String shard) {
        List<Run> result = new ArrayList<>();
        runs.forEach(run -> append(result, run.buckets.from(), Math.min(run.buckets.to(), moved.from()), run.shard));
        append(result, moved.from(), moved.to(), shard);
        runs.forEach(run -> append(result, Math.max(run.buckets.from(), moved.to()), run.buckets.to(), run.shard));
        return new BucketMap(result);
    }

    private static void append(List<Run> runs, int from, int to, String shard) {
        if (from < to) {
            boolean continues =
                    !runs.isEmpty() && runs.get(runs.size() - 1).shard.equals(shard);
            int start = continues ? runs.remove(runs.size() - 1).buckets.from() : from;
            runs.add(new Run(new BucketRange(start, to), shard));
        }
    }

    public List<BucketRange> rangesOf(String shard) {
        return runs.stream()
                .filter(run -> run.shard.equals(shard))
                .map(Run::buckets)
                .toList();
    }

    /** Splits some tokens, some prefixes or all buckets among their owners. */
    public Map<String, Scope> divide(Scope whole) {
        if (!whole.prefixes().isEmpty()) {
            return dividePrefixes(whole.prefixes());
        }
        Map<String, Scope> scopes = new TreeMap<>();
        if (whole.tokens().isEmpty()) {
            runs.forEach(run -> scopes.computeIfAbsent(run.shard, shard -> new Scope(List.of(), rangesOf(shard))));
            return scopes;
        }
        for (Token token : whole.tokens()) {
            scopes.computeIfAbsent(owner(token), shard -> new Scope(new ArrayList<>(), List.of()))
                    .tokens()
                    .add(token);
        }
        return scopes;
    }

    private Map<String, Scope> dividePrefixes(Collection<Prefix> prefixes) {
        Map<String, Scope> scopes = new TreeMap<>();
        for (Run run : runs) {
            for (Prefix prefix : prefixes) {
                if (run.buckets.overlaps(prefix.buckets())) {
                    BucketRange part = new BucketRange(
                            Math.max(run.buckets.from(), prefix.buckets().from()),
                            Math.min(run.buckets.to(), prefix.buckets().to()));
                    Scope scope = scopes.computeIfAbsent(
                            run.shard, shard -> new Scope(List.of(), new ArrayList<>(), new ArrayList<>(), List.of()));
                    scope.buckets().add(part);
                    scope.prefixes().add(new Prefix(part, prefix.bits(), prefix.length()));
                }
            }
        }
        return scopes;
    }
}
