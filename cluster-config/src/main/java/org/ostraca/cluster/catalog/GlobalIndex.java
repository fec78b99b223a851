package org.ostraca.cluster.catalog;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.query.QueryContext;
import org.ostraca.query.projection.Projection;

/**
 * Makes a collection a read-only copy of another, under its own shard key.
 *
 * @param projection what it keeps of each document; absent for all of it
 */
public record GlobalIndex(Namespace source, @Nullable BsonDocument projection) {
    /** The index has every change of its source up to the position, and leaves out this many of its documents. */
    public record Progress(Namespace index, long id, ResumeToken position, long skipped) {}

    /** An index that keeps these fields, besides {@code _id} and its own key. */
    public static GlobalIndex including(Namespace source, List<String> included, ShardKey key) {
        List<String> paths = Stream.of(List.of("_id"), key.paths(), included)
                .flatMap(List::stream)
                .distinct()
                .toList();
        BsonDocument projection = new BsonDocument();
        paths.stream()
                .filter(path -> paths.stream().noneMatch(other -> path.startsWith(other + ".")))
                .forEach(path -> projection.put(FieldPath.parse(path).toString(), new BsonInt32(1)));
        Projection.forProject(projection, QueryContext.simple());
        return new GlobalIndex(source, projection);
    }
}
