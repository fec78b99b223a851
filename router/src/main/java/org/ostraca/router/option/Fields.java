package org.ostraca.router.option;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;

/** All the fields that a document of options may have. */
public final class Fields {
    private final Map<String, Field> byName = new LinkedHashMap<>();
    private final List<String> mandatory = new ArrayList<>();
    private final boolean open;

    private Fields(Collection<Field> fields, boolean open) {
        fields.forEach(field -> byName.put(field.name(), field));
        byName.values().stream().filter(Field::mandatory).forEach(field -> mandatory.add(field.name()));
        this.open = open;
    }

    public static Fields of(Field... fields) {
        return new Fields(List.of(fields), false);
    }

    /** These and more. A field of the same name replaces the earlier one. */
    public Fields and(Field... more) {
        return new Fields(
                Stream.concat(byName.values().stream(), Stream.of(more)).toList(), open);
    }

    /** Lets other fields pass, for a command that only reports and to which clients add fields freely. */
    public Fields andAnyOther() {
        return new Fields(byName.values(), true);
    }

    public boolean has(String name) {
        return byName.containsKey(name);
    }

    /** Checks the options of {@code owner}, which names them in messages. */
    public Arguments check(String owner, BsonDocument options) {
        BsonDocument values = options instanceof RawDocument raw ? raw.unpack() : options;
        Arguments arguments = new Arguments(values);
        values.forEach((name, value) -> {
            Field field = byName.get(name);
            if (field == null && !open) {
                throw ErrorCode.IDL_UNKNOWN_FIELD.error("'" + owner + "' has no option named '" + name + "'");
            }
            if (field != null && !(field.nullIsAbsent() && Arguments.isAbsent(value))) {
                field.check(owner, value);
            }
        });
        for (String name : mandatory) {
            if (!arguments.has(name)) {
                throw ErrorCode.IDL_FAILED_TO_PARSE.error("'" + owner + "' needs the field '" + name + "'");
            }
        }
        return arguments;
    }
}
