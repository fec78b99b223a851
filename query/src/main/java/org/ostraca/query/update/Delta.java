package org.ostraca.query.update;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Where an update wrote, without the values, which the document's new version has. It is a tree of field names and array
 * positions with a {@link Mark} at each leaf, and change logs store it.
 */
final class Delta {
    private final BsonDocument tree = new BsonDocument();

    /** What happened at one path. */
    enum Mark {
        /** Set, or removed if the new version lacks it. */
        WRITTEN("w"),
        ADDED("n"),
        /** An array got more elements. */
        APPENDED("a");

        private final String letter;

        Mark(String letter) {
            this.letter = letter;
        }

        BsonString stored() {
            return new BsonString(letter);
        }
    }

    /** Takes the place of marks below the path. A mark above it says enough already. */
    void mark(List<String> path, Mark mark) {
        BsonDocument level = tree;
        for (String name : path.subList(0, path.size() - 1)) {
            if (!(level.computeIfAbsent(name, absent -> new BsonDocument()) instanceof BsonDocument below)) {
                return;
            }
            level = below;
        }
        level.put(path.get(path.size() - 1), mark.stored());
    }

    BsonDocument tree() {
        return tree;
    }

    static boolean is(@Nullable BsonValue node, Mark mark) {
        return mark.stored().equals(node);
    }
}
