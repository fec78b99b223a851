package org.ostraca.shard.scan;

import java.util.List;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.shard.layout.Keys;
import org.ostraca.storage.versioned.Column;

/** Some top-level fields of each document of a collection, which lie in the place of this index. */
record FieldColumn(long collection, long documents, List<String> fields) implements Column {
    @Override
    public byte[] prefix() {
        return Keys.prefix(collection, documents);
    }

    @Override
    public byte[] excerpt(byte[] value) {
        return new RawDocument(value, 0).excerpt(fields);
    }
}
