package org.ostraca.query.value;

import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Values;

/** The named arguments of an operator or a stage. */
public record Arguments(String owner, BsonDocument fields) {
    private static final Set<String> OF_ANY_TYPE = Set.of("input", "newRoot", "partitionBy", "value", "p", "bounds");

    /** Checks that the spec is an object with none but the allowed fields. */
    public static Arguments of(
            String owner, @Nullable BsonValue spec, Coded notObject, Coded unknown, String... allowed) {
        BsonDocument fields = Values.shallowCopy(Operands.document(spec, notObject, "The argument of " + owner));
        List<String> names = List.of(allowed);
        for (String name : fields.keySet()) {
            if (!names.contains(name)) {
                throw unknown.error(owner + " has no argument '" + name + "': it takes " + names);
            }
        }
        return new Arguments(owner, fields);
    }

    /** As MongoDB's generated parsers do it, with their codes, and with null for absent in all but those of any type. */
    public static Arguments of(String owner, @Nullable BsonValue spec, Coded notObject, List<String> allowed) {
        Arguments arguments = of(owner, spec, notObject, ErrorCode.IDL_UNKNOWN_FIELD, allowed.toArray(String[]::new));
        arguments
                .fields
                .entrySet()
                .removeIf(field -> Values.isNullish(field.getValue()) && !OF_ANY_TYPE.contains(field.getKey()));
        return arguments;
    }

    public @Nullable BsonValue get(String name) {
        return fields.get(name);
    }

    public boolean has(String name) {
        return fields.containsKey(name);
    }

    public BsonValue require(String name, Coded missing) {
        BsonValue value = fields.get(name);
        if (value == null) {
            throw missing.error(owner + " needs the argument '" + name + "'");
        }
        return value;
    }

    public BsonValue require(String name) {
        return require(name, ErrorCode.IDL_FAILED_TO_PARSE);
    }

    /** How error messages refer to an argument. */
    public String describe(String name) {
        return "'" + name + "' of " + owner;
    }
}
