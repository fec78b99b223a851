package org.ostraca.execution.operator;

import java.util.Arrays;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.ValueKey;
import org.ostraca.execution.spill.HeldDocuments;
import org.ostraca.execution.spill.Keyed;
import org.ostraca.execution.spill.Sorter;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.window.WindowFields;

/** One run of {@code $setWindowFields}. The output is ordered by partition, and one partition at a time is in memory. */
final class WindowStream implements DocumentStream {
    private final WindowFields windows;
    private final QueryContext context;
    private final DocumentStream input;
    private final Sorter sorter;
    private @Nullable DocumentStream current;
    private @Nullable Keyed head;

    WindowStream(WindowFields windows, QueryContext context, DocumentStream input) {
        this.windows = windows;
        this.context = context;
        sorter = new Sorter("$setWindowFields", Long.MAX_VALUE, context);
        this.input = input;
    }

    @Override
    public @Nullable BsonDocument next() {
        if (current == null) {
            current = () -> null;
            sorter.load(input, windows::orderOf);
            head = sorter.next();
        }
        BsonDocument document = current.next();
        if (document == null && head != null) {
            ValueKey key = windows.partitionOf(head.document());
            current = new HeldDocuments(
                    WindowFields.PARTITION,
                    context,
                    () -> nextOf(key),
                    (members, memory) -> windows.compute(key, members, memory));
            document = current.next();
        }
        return document;
    }

    private @Nullable BsonDocument nextOf(ValueKey partition) {
        Keyed member = head;
        int length = partition.byteLength();
        if (member == null
                || member.key().length < length
                || !Arrays.equals(member.key(), 0, length, partition.bytes(), 0, length)) {
            return null;
        }
        head = sorter.next();
        return member.document();
    }

    @Override
    public void close() {
        try (input;
                sorter) {
            if (current != null) {
                current.close();
            }
        }
    }
}
