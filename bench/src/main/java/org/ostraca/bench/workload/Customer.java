package org.ostraca.bench.workload;

import java.util.List;
import java.util.SplittableRandom;
import org.bson.Document;

/** A customer that follows from its number. */
record Customer(int id, List<Integer> about, Point home) {
    record Point(double longitude, double latitude) {
        static Point random(SplittableRandom random) {
            return new Point(random.nextDouble(0, 20), random.nextDouble(40, 55));
        }

        /** Grows with the distance on a sphere. */
        double haversine(Point other) {
            double north = Math.sin(Math.toRadians(other.latitude - latitude) / 2);
            double east = Math.sin(Math.toRadians(other.longitude - longitude) / 2);
            return north * north
                    + Math.cos(Math.toRadians(latitude)) * Math.cos(Math.toRadians(other.latitude)) * east * east;
        }

        Document toDocument() {
            return new Document("type", "Point").append("coordinates", List.of(longitude, latitude));
        }
    }

    static Customer of(long id) {
        SplittableRandom random = new SplittableRandom(~id);
        return new Customer(Math.toIntExact(id), Words.pick(random, 30), Point.random(random));
    }

    static String nameOf(int id) {
        return Records.text(id, 12);
    }

    Document toDocument() {
        return new Document("_id", id)
                .append("name", nameOf(id))
                .append("about", Words.text(about))
                .append("home", home.toDocument())
                .append("visits", 0L);
    }
}
