package org.ostraca.query.vector;

import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;

/**
 * The vectors at one path of an index.
 *
 * @param links how many neighbours a node of the graph has, and twice that on its lowest level
 * @param buildWidth how many candidates are weighed for those
 */
public record VectorField(FieldPath path, int dimensions, Similarity similarity, int links, int buildWidth) {
    /** Null if the document has nothing or null there. Throws if it has anything else than a vector that fits. */
    public float @Nullable [] vectorOf(BsonDocument document) {
        BsonDocument parent = document;
        for (int i = 0; i < path.size() - 1; i++) {
            BsonValue inner = path.partIn(parent, i);
            if (inner instanceof BsonArray && !path.valuesIn(document).isEmpty()) {
                throw ErrorCode.BAD_VALUE.error(
                        "A document has one vector at '" + path + "', so that path cannot lead through an array");
            }
            if (!(inner instanceof BsonDocument nested)) {
                return null;
            }
            parent = nested;
        }
        String name = path.part(path.size() - 1);
        float[] vector = parent instanceof RawDocument raw ? Vectors.ofDoubles(raw, name, dimensions) : null;
        if (vector == null) {
            BsonValue value = parent.get(name);
            if (value == null || Values.isNullish(value)) {
                return null;
            }
            vector = Vectors.parse(value, "'" + path + "'");
        }
        return check(vector, "The vector");
    }

    float[] check(float[] vector, String what) {
        if (vector.length != dimensions) {
            throw ErrorCode.BAD_VALUE.error(what + " has " + vector.length + " dimensions, and the index of '" + path
                    + "' takes " + dimensions);
        }
        if (similarity == Similarity.COSINE && isZero(vector)) {
            throw ErrorCode.BAD_VALUE.error(
                    what + " is all zeros, and so has no cosine for the index of '" + path + "'");
        }
        return vector;
    }

    private static boolean isZero(float[] vector) {
        for (float element : vector) {
            if (element != 0) {
                return false;
            }
        }
        return true;
    }
}
