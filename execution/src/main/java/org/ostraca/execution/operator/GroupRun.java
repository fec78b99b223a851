package org.ostraca.execution.operator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.expression.Term;
import org.ostraca.query.value.PathSet;

/**
 * Tells that a document has the group of the one before it, without working out its key. That holds if the fields that
 * the key reads have the same bytes, and the date that it truncates lies in the same unit. Where a time series is read in
 * its stored order, such runs are long.
 */
final class GroupRun {
    private static final long MINUTE = 60_000;

    /** Since 1973 every zone has been whole minutes from UTC. */
    private static final long ZONES_IN_MINUTES_SINCE = 94_694_400_000L;

    private static final Map<String, Long> UNIT_MILLIS =
            Map.of("millisecond", 1L, "second", 1_000L, "minute", MINUTE, "hour", 60 * MINUTE);
    private static final long DAY = 24 * 60 * MINUTE;
    private static final int MAX_CREDIT = 1_024;

    private final List<byte[]> fields;
    private final Truncation truncation;

    /** Where each field starts and ends in the document that began the run. */
    private final int[] bounds;

    private byte @Nullable [] first;
    private long unit;
    private int credit = MAX_CREDIT;

    /** All dates in one {@code millis} from the epoch are truncated alike, if they are not before {@code since}. */
    private record Truncation(FieldPath date, long millis, long since) {}

    private GroupRun(List<String> fields, Truncation truncation) {
        this.fields = fields.stream().map(name -> name.getBytes(UTF_8)).toList();
        this.truncation = truncation;
        bounds = new int[2 * fields.size()];
    }

    /** Null unless the key has one {@code $dateTrunc} of a path. */
    static @Nullable GroupRun of(Term key) {
        List<Truncation> truncations = new ArrayList<>();
        PathSet others = readsBeside(key, truncations);
        return truncations.size() == 1 && !others.isAll() && !key.effects().random()
                ? new GroupRun(others.fields(), truncations.get(0))
                : null;
    }

    private static PathSet readsBeside(Term term, List<Truncation> found) {
        if (!(term instanceof Term.Call call) || call.operator().equals("$meta")) {
            return term.effects().reads();
        }
        List<Term> operands = call.operands();
        if (call.operator().equals("$dateTrunc")
                && operands.get(0) instanceof Term.Field date
                && operands.get(1) instanceof Term.Constant unit
                && unit.value() instanceof BsonString name
                && operands.stream().skip(2).allMatch(Term.Constant.class::isInstance)) {
            long millis = UNIT_MILLIS.getOrDefault(name.getValue(), DAY);
            // Without a zone, the operands are the date, the unit, the size of a bin and the start of a week.
            found.add(
                    operands.size() == 4
                            ? new Truncation(date.path(), millis, Long.MIN_VALUE)
                            : new Truncation(date.path(), Math.min(millis, MINUTE), ZONES_IN_MINUTES_SINCE));
            return PathSet.NONE;
        }
        return PathSet.union(
                operands.stream().map(operand -> readsBeside(operand, found)).toList());
    }

    /** Each miss uses up some of this, and hits earn it back. */
    boolean paysOff() {
        return credit > 0;
    }

    /** Whether the document continues the run. If not, it begins the next. */
    boolean continuesWith(BsonDocument document) {
        if (!(document instanceof RawDocument raw && truncation.date.get(raw) instanceof BsonDateTime date)
                || date.getValue() < truncation.since) {
            first = null;
            credit--;
            return false;
        }
        long own = Math.floorDiv(date.getValue(), truncation.millis);
        if (first != null && own == unit && hasSameFields(raw, first)) {
            credit = Math.min(MAX_CREDIT, credit + 1);
            return true;
        }
        credit--;
        first = raw.array();
        unit = own;
        for (int i = 0; i < fields.size(); i++) {
            int from = raw.find(fields.get(i));
            bounds[2 * i] = Math.max(0, from);
            bounds[2 * i + 1] = from < 0 ? 0 : raw.endOf(from);
        }
        return false;
    }

    private boolean hasSameFields(RawDocument document, byte[] other) {
        for (int i = 0; i < fields.size(); i++) {
            int from = document.find(fields.get(i));
            if (!Arrays.equals(
                    document.array(),
                    Math.max(0, from),
                    from < 0 ? 0 : document.endOf(from),
                    other,
                    bounds[2 * i],
                    bounds[2 * i + 1])) {
                return false;
            }
        }
        return true;
    }
}
