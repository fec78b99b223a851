package org.ostraca.execution.operator;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Stage;

/** {@code $unwind}. */
final class Unwinding {

    private final FieldPath path;
    private final @Nullable FieldPath indexPath;
    private final boolean preserve;
    private final QueryContext context;
    private final Reservation memory;

    Unwinding(Stage.Unwind stage, QueryContext context) {
        String index = stage.indexPath();
        this.context = context;
        memory = new Reservation("$unwind", context.workspace());
        path = FieldPath.of(stage.path());
        indexPath = index == null ? null : FieldPath.of(index);
        preserve = stage.preserve();
    }

    DocumentStream apply(BsonDocument document) {
        BsonDocument unpacked = document instanceof RawDocument raw ? raw.unpack() : document;
        BsonValue value = path.get(unpacked);
        if (value instanceof BsonArray array && !array.isEmpty()) {

            memory.growTo(ValueSize.inHeap(unpacked) + (path.size() > 1 ? ValueSize.inHeap(array) : 0));
            context.checkInterrupt();
            return new DocumentStream() {
                private int taken;

                @Override
                public @Nullable BsonDocument next() {
                    return taken == array.size()
                            ? null
                            : indexed(path.with(unpacked, array.get(taken)), new BsonInt64(taken++));
                }
            };
        }
        boolean empty = value instanceof BsonArray;
        if (!preserve && (empty || Values.isNullish(value))) {
            return () -> null;
        }
        return DocumentStream.of(List.of(indexed(empty ? path.with(document, null) : document, BsonNull.VALUE)));
    }

    private BsonDocument indexed(BsonDocument document, BsonValue index) {
        return indexPath == null ? document : indexPath.with(document, index);
    }
}
