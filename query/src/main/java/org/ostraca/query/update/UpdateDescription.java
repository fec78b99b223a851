package org.ostraca.query.update;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;

/** What an update did, as a change event says it. */
public final class UpdateDescription {
    private final BsonDocument updated = new BsonDocument();
    private final List<String> removed = new ArrayList<>();
    private final List<BsonDocument> truncated = new ArrayList<>();
    private final BsonDocument disambiguated = new BsonDocument();

    /** Names, and positions in arrays. */
    private final List<BsonValue> path = new ArrayList<>();

    private UpdateDescription() {}

    public static BsonDocument of(BsonDocument before, BsonDocument after, @Nullable BsonDocument delta) {
        return of(before, after, delta, false);
    }

    /** The delta is that of {@link Update.Outcome}. Without one, the versions are compared. Expanded, it has {@code disambiguatedPaths}. */
    public static BsonDocument of(
            BsonDocument before, BsonDocument after, @Nullable BsonDocument delta, boolean expanded) {
        UpdateDescription description = new UpdateDescription();
        description.describeFields(
                delta != null ? delta : Difference.between(before, after).tree(), before, after);
        return Doc.doc()
                .add("updatedFields", description.updated)
                .add("removedFields", Doc.strings(description.removed))
                .addArray("truncatedArrays", description.truncated)
                .add("disambiguatedPaths", expanded ? description.disambiguated : null)
                .build();
    }

    private void describe(BsonValue part, BsonValue node, @Nullable BsonValue before, @Nullable BsonValue after) {
        path.add(part);
        if (after == null) {
            removed.add(dottedPath());
        } else if (node instanceof BsonDocument delta && before instanceof BsonDocument old) {
            describeFields(delta, old, after.asDocument());
        } else if (node instanceof BsonDocument delta && before instanceof BsonArray old) {
            describeElements(delta, old, after.asArray());
        } else if (Delta.is(node, Delta.Mark.APPENDED)) {
            BsonArray elements = after.asArray();
            for (int i = requireNonNull(before).asArray().size(); i < elements.size(); i++) {
                describe(new BsonInt32(i), BsonNull.VALUE, null, elements.get(i));
            }
        } else {
            updated.put(dottedPath(), after);
        }
        path.remove(path.size() - 1);
    }

    /** A name with a dot, or one that could be taken for a position, makes it ambiguous. */
    private String dottedPath() {
        StringJoiner dotted = new StringJoiner(".");
        boolean ambiguous = false;
        for (int i = 0; i < path.size(); i++) {
            String part = path.get(i) instanceof BsonString name
                    ? name.getValue()
                    : Integer.toString(path.get(i).asInt32().getValue());
            ambiguous |= path.get(i).isString() && (part.contains(".") || (i > 0 && FieldPath.arrayIndex(part) >= 0));
            dotted.add(part);
        }
        if (ambiguous) {
            disambiguated.put(dotted.toString(), new BsonArray(path));
        }
        return dotted.toString();
    }

    private void describeFields(BsonDocument delta, BsonDocument before, BsonDocument after) {
        // A raw document is searched anew for each name.
        BsonDocument old = Values.shallowCopy(before);
        BsonDocument next = Values.shallowCopy(after);
        delta.entrySet().stream()
                .sorted(Comparator.comparingInt(field -> rank(field.getValue())))
                .forEachOrdered(field -> describe(
                        new BsonString(field.getKey()),
                        field.getValue(),
                        old.get(field.getKey()),
                        next.get(field.getKey())));
    }

    /** MongoDB lists the fields that were there, then the new ones, then what changed inside the others. */
    private static int rank(BsonValue node) {
        return Delta.is(node, Delta.Mark.WRITTEN) ? 0 : Delta.is(node, Delta.Mark.ADDED) ? 1 : 2;
    }

    private void describeElements(BsonDocument delta, BsonArray before, BsonArray after) {
        if (after.size() < before.size()) {
            truncated.add(Doc.doc()
                    .add("field", dottedPath())
                    .add("newSize", after.size())
                    .build());
        }
        delta.entrySet().stream()
                .sorted(Comparator.comparingInt(element -> Integer.parseInt(element.getKey())))
                .forEachOrdered(element -> {
                    int i = Integer.parseInt(element.getKey());
                    describe(
                            new BsonInt32(i),
                            element.getValue(),
                            i < before.size() ? before.get(i) : null,
                            after.get(i));
                });
    }
}
