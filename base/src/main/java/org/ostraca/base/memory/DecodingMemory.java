package org.ostraca.base.memory;

import java.util.function.Predicate;
import org.ostraca.base.bson.RawDocument;

/** Where room is made for the objects that a large document is decoded into. */
public interface DecodingMemory {
    /** To be called before the top-level fields of these names are read. Throws if there is no room. */
    void examine(RawDocument document, Predicate<String> fieldsRead);
}
