package org.ostraca.storage.versioned;

import static java.util.Arrays.compareUnsigned;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;

/**
 * Spans that do not overlap, in key order. Immutable.
 *
 * @param since a timestamp from which all of them hold
 */
record SpanSet(List<Span> spans, long since) {
    static final SpanSet EMPTY = new SpanSet(List.of(), 0);
    static final int MAX_SPANS = 1024;

    /** The first span that a scan of the range meets, among those that hold at the timestamp. */
    @Nullable
    Span firstMet(byte[] from, byte[] to, boolean reverse, long timestamp) {
        int at = firstEndingAfter(reverse ? to : from);
        if (reverse && (at == spans.size() || compareUnsigned(spans.get(at).from(), to) >= 0)) {
            at--;
        }
        for (; at >= 0 && at < spans.size(); at += reverse ? -1 : 1) {
            Span span = spans.get(at);
            if (compareUnsigned(span.from(), to) >= 0 || compareUnsigned(span.to(), from) <= 0) {
                break;
            }
            if (!Timestamps.isAfter(span.since(), timestamp)) {
                return span;
            }
        }
        return null;
    }

    SpanSet with(Span added) {
        int first = firstEndingAfter(added.from());
        int end = first;
        Span joined = added;
        while (end < spans.size() && compareUnsigned(spans.get(end).from(), added.to()) < 0) {
            joined = joined.join(spans.get(end++));
        }
        return replace(first, end, List.of(joined), Timestamps.max(since, joined.since()));
    }

    SpanSet without(List<byte[]> liveKeys) {
        SpanSet rest = this;
        for (byte[] key : liveKeys) {
            int at = rest.firstEndingAfter(key);
            if (at < rest.spans.size() && rest.spans.get(at).contains(key)) {
                rest = rest.replace(at, at + 1, rest.spans.get(at).without(key), since);
            }
        }
        return rest;
    }

    private SpanSet replace(int first, int end, List<Span> replacement, long newSince) {
        List<Span> changed = new ArrayList<>(spans);
        changed.subList(first, end).clear();
        changed.addAll(first, replacement);
        return new SpanSet(changed.size() > MAX_SPANS ? betterHalf(changed) : changed, newSince);
    }

    private static List<Span> betterHalf(List<Span> spans) {
        return spans.stream()
                .sorted(Comparator.comparing(Span::surelyHoldsDeletions)
                        .thenComparing(Span::since, Timestamps.ORDER)
                        .reversed())
                .limit(MAX_SPANS / 2)
                .sorted((left, right) -> compareUnsigned(left.from(), right.from()))
                .toList();
    }

    private int firstEndingAfter(byte[] key) {
        int low = 0;
        int high = spans.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (compareUnsigned(spans.get(middle).to(), key) > 0) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
