package org.ostraca.simulation.checker;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Of those who claim an email, exactly one gets it. A claim fails only by being refused as a duplicate. */
public final class UniqueChecker {
    public record Claim(String email, int id) {}

    private UniqueChecker() {}

    public static List<String> check(List<Op<Claim>> claims, List<Claim> stored) {
        Map<String, List<Claim>> holders = stored.stream().collect(Collectors.groupingBy(Claim::email));
        List<String> anomalies = new ArrayList<>();
        holders.values().stream()
                .filter(found -> found.size() > 1)
                .forEach(found -> anomalies.add("An email is stored twice: " + found));
        for (Op<Claim> claim : claims) {
            List<Claim> found = holders.getOrDefault(claim.value().email, List.of());
            if (!claim.allows(Collections.frequency(found, claim.value()), 1) || (claim.failed() && found.isEmpty())) {
                anomalies.add("Stored are " + found + " after " + claim);
            }
        }
        return anomalies;
    }
}
