package org.ostraca.query.update;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.value.Values;

/** What an update did, as a change event says it. */
public final class UpdateDescription {
    private final BsonDocument updated = new BsonDocument();
    private final List<String> removed = new ArrayList<>();
    private final List<BsonDocument> truncated = new ArrayList<>();

    private UpdateDescription() {}

    /** The delta is that of {@link Update.Outcome}. Without one, the versions are compared. */
    public static BsonDocument of(BsonDocument before, BsonDocument after, @Nullable BsonDocument delta) {
        UpdateDescription description = new UpdateDescription();
        description.describeFields(
                "", delta != null ? delta : Difference.between(before, after).tree(), before, after);
        return Doc.doc()
                .add("updatedFields", description.updated)
                .add("removedFields", Doc.strings(description.removed))
                .addArray("truncatedArrays", description.truncated)
                .build();
    }

    private void describe(String path, BsonValue node, @Nullable BsonValue before, @Nullable BsonValue after) {
        if (after == null) {
            removed.add(path);
        } else if (node instanceof BsonDocument delta && before instanceof BsonDocument old) {
            describeFields(path + ".", delta, old, after.asDocument());
        } else if (node instanceof BsonDocument delta && before instanceof BsonArray old) {
            describeElements(path, delta, old, after.asArray());
        } else if (Delta.is(node, Delta.Mark.APPENDED)) {
            BsonArray elements = after.asArray();
            for (int i = requireNonNull(before).asArray().size(); i < elements.size(); i++) {
                updated.put(path + "." + i, elements.get(i));
            }
        } else {
            updated.put(path, after);
        }
    }

    private void describeFields(String prefix, BsonDocument delta, BsonDocument before, BsonDocument after) {
        // A raw document is searched anew for each name.
        BsonDocument old = Values.shallowCopy(before);
        BsonDocument next = Values.shallowCopy(after);
        delta.entrySet().stream()
                .sorted(Comparator.comparingInt(field -> rank(field.getValue())))
                .forEachOrdered(field -> describe(
                        prefix + field.getKey(), field.getValue(), old.get(field.getKey()), next.get(field.getKey())));
    }

    /** MongoDB lists the fields that were there, then the new ones, then what changed inside the others. */
    private static int rank(BsonValue node) {
        return Delta.is(node, Delta.Mark.WRITTEN) ? 0 : Delta.is(node, Delta.Mark.ADDED) ? 1 : 2;
    }

    private void describeElements(String path, BsonDocument delta, BsonArray before, BsonArray after) {
        if (after.size() < before.size()) {
            truncated.add(
                    Doc.doc().add("field", path).add("newSize", after.size()).build());
        }
        delta.entrySet().stream()
                .sorted(Comparator.comparingInt(element -> Integer.parseInt(element.getKey())))
                .forEachOrdered(element -> {
                    int i = Integer.parseInt(element.getKey());
                    describe(
                            path + "." + i, element.getValue(), i < before.size() ? before.get(i) : null, after.get(i));
                });
    }
}
