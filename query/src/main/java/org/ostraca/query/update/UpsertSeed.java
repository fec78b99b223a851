package org.ostraca.query.update;

import java.util.Map;
import java.util.TreeMap;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Comparison;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.filter.NormalForm;

/** The document that an upsert starts from: the fields that its filter fixes by equality, in order of name. */
final class UpsertSeed {
    private UpsertSeed() {}

    /** A replacement takes only {@code _id} from the filter. */
    static BsonDocument of(Filter filter, boolean idOnly) {
        Map<String, BsonValue> equalities = new TreeMap<>(Collation.SIMPLE::compare);
        for (Clause clause : NormalForm.of(filter.root()).conjuncts()) {
            if (clause instanceof Clause.Field field
                    && field.test() instanceof Comparison comparison
                    && comparison.operator() == Comparison.Operator.EQ
                    && (!idOnly || field.path().part(0).equals("_id"))) {
                if (idOnly && field.path().size() > 1) {
                    throw ErrorCode.NOT_EXACT_VALUE_FIELD.error(
                            "To upsert a replacement, filter on the whole _id and not on '" + field.path() + "'");
                }
                if (equalities.put(field.path().toString(), comparison.operand()) != null) {
                    throw ambiguous(field.path());
                }
            }
        }
        BsonDocument seed = new BsonDocument();
        for (Map.Entry<String, BsonValue> equality : equalities.entrySet()) {
            FieldPath path = FieldPath.of(equality.getKey());
            for (int length = 1; length < path.size(); length++) {
                if (equalities.containsKey(path.slice(0, length).toString())) {
                    throw ambiguous(path);
                }
            }
            seed = path.with(seed, equality.getValue());
        }
        return seed;
    }

    private static OstracaException ambiguous(FieldPath path) {
        return ErrorCode.NOT_SINGLE_VALUE_FIELD.error(
                "The filter gives '" + path + "' more than one value, so an upsert cannot choose");
    }
}
