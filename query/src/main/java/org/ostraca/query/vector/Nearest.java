package org.ostraca.query.vector;

import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** A {@link VectorQuery} on the index that it names. It gives the documents of one scan their scores. */
public final class Nearest {
    private final VectorQuery query;
    private final String index;
    private final VectorField field;
    private final float[] vector;
    private @Nullable BsonDocument lastDocument;
    private double lastCloseness;

    /** Throws unless the query's vector fits the field. */
    public Nearest(VectorQuery query, String index, VectorField field) {
        this.query = query;
        this.index = index;
        this.field = field;
        vector = field.check(Vectors.parse(query.vector(), "the query"), "The query's vector");
    }

    public VectorQuery query() {
        return query;
    }

    public String index() {
        return index;
    }

    public VectorField field() {
        return field;
    }

    public float[] vector() {
        return vector;
    }

    /** See {@link Similarity#closeness}. NaN if the document has no vector. */
    @SuppressWarnings("ReferenceEquality") // Comparing two documents would cost as much as scoring one.
    public double closeness(BsonDocument document) {
        if (document != lastDocument) {
            float[] own = field.vectorOf(document);
            assume(document, own == null ? Double.NaN : field.similarity().closeness(vector, own));
        }
        return lastCloseness;
    }

    /** Spares the document that comes next from being scored again. */
    public void assume(BsonDocument document, double closeness) {
        lastDocument = document;
        lastCloseness = closeness;
    }
}
