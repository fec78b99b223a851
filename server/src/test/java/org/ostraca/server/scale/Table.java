package org.ostraca.server.scale;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints a table in Markdown, a row at a time. */
final class Table {
    private Table() {}

    static void head(String... columns) {
        System.out.println();
        row((Object[]) columns);
        System.out.println("|---" + "|--:".repeat(columns.length - 1) + "|");
    }

    static void row(Object... cells) {
        System.out.println(Stream.of(cells).map(Table::text).collect(Collectors.joining(" | ", "| ", " |")));
    }

    private static String text(Object cell) {
        if (cell instanceof Double number) {
            return String.format(Locale.ROOT, number < 10 ? "%.2f" : "%,.0f", number);
        }
        return cell instanceof Number ? String.format(Locale.ROOT, "%,d", cell) : cell.toString();
    }
}
