package org.ostraca.server.harness;

import java.util.ArrayList;
import java.util.List;
import org.bson.Document;

/** Documents written as in the shell, and results as lists to compare with them. */
public final class Json {
    private Json() {}

    public static Document doc(String json, Object... arguments) {
        return Document.parse(arguments.length == 0 ? json : json.formatted(arguments));
    }

    public static List<Document> docs(String array) {
        return doc("{list: " + array + "}").getList("list", Document.class);
    }

    public static <T> List<T> all(Iterable<T> results) {
        List<T> list = new ArrayList<>();
        results.forEach(list::add);
        return list;
    }
}
