package org.ostraca.tools.demo;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.bson.Document;

/** A made-up catalogue, skewed as real ones are: nearly half of it is in one group. A food depends on its id alone. */
final class Foods {
    private static final List<String> GROUPS = List.of(
            "Snacks",
            "Baked Products",
            "Beverages",
            "Vegetables",
            "Dairy and Eggs",
            "Fruits",
            "Soups and Sauces",
            "Spices and Herbs");
    private static final List<String> STYLES =
            List.of("plain", "salted", "roasted", "dried", "frozen", "sweetened", "organic", "smoked");
    private static final double PART_OF_THE_REST = 0.45;
    private static final int MANUFACTURERS = 2_000;

    private Foods() {}

    /** What an application would ask for one food by. */
    static Document filter(int id) {
        SplittableRandom random = new SplittableRandom(id);
        int group = 0;
        while (group < GROUPS.size() - 1 && random.nextDouble() > PART_OF_THE_REST) {
            group++;
        }
        return new Document("_id", id).append("foodGroup", GROUPS.get(group));
    }

    static Document food(int id) {
        SplittableRandom random = new SplittableRandom(~id);
        return filter(id)
                .append("description", "Item " + id + ", " + STYLES.get(random.nextInt(STYLES.size())))
                .append("manufacturer", "Maker " + random.nextInt(MANUFACTURERS))
                .append(
                        "nutrients",
                        Stream.of("protein", "fat", "sugar", "fibre")
                                .map(name -> new Document("name", name).append("grams", random.nextInt(250) / 10.0))
                                .toList())
                .append("views", 0);
    }
}
