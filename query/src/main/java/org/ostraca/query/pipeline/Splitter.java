package org.ostraca.query.pipeline;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.ostraca.base.value.Numbers;

/** Decides which steps of a pipeline the shards run. */
final class Splitter {

    private Splitter() {}

    static Source source(List<Step> steps) {
        BsonArray filters = new BsonArray();
        int at = 0;
        while (at < steps.size() && steps.get(at).is("$match")) {
            filters.add(steps.get(at++).spec());
        }
        if (at < steps.size() && steps.get(at).is("$geoNear")) {
            // Only empty matches can come before it.
            Step near = steps.get(at);
            List<BsonDocument> rest = new ArrayList<>(toDocuments(steps.subList(at, steps.size())));
            rest.set(0, new BsonDocument(Stages.DISTANCES, near.spec()));
            return new Source(((GeoNear) near.stage()).filter(), null, documentsNeeded(steps, at + 1), rest);
        }
        BsonDocument filter = filters.isEmpty()
                ? new BsonDocument()
                : filters.size() == 1 ? filters.get(0).asDocument() : new BsonDocument("$and", filters);
        BsonDocument sort = at < steps.size() && steps.get(at).is("$sort")
                ? steps.get(at++).spec().asDocument()
                : null;
        long limit = documentsNeeded(steps, at);
        if (at < steps.size() && steps.get(at).is("$limit")) {
            at++;
        }
        return new Source(filter, sort, limit, toDocuments(steps.subList(at, steps.size())));
    }

    /** How many documents the steps from this position on will read at most, or 0 if there is no bound. */
    static long documentsNeeded(List<Step> steps, int from) {
        long skipped = 0;
        for (Step step : steps.subList(from, steps.size())) {
            if (step.is("$skip") || step.is("$limit")) {
                skipped += Numbers.truncate(step.spec());
                if (skipped < 0 || step.is("$limit")) {
                    return Math.max(skipped, 0);
                }
            } else if (step.kind() != Stages.Kind.RESHAPE) {
                break;
            }
        }
        return 0;
    }

    static Split splitForOneShard(List<Step> steps) {
        int cut = prefix(steps, step -> !step.stage().needsRouter());
        return new Split(source(steps.subList(0, cut)), null, toDocuments(steps.subList(cut, steps.size())));
    }

    static Split split(List<Step> steps) {
        int cut = prefix(
                steps,
                step -> !step.stage().needsRouter()
                        && (step.kind() == Stages.Kind.RESHAPE || step.kind() == Stages.Kind.PER_DOCUMENT));
        List<Step> onShards = new ArrayList<>(steps.subList(0, cut));
        List<BsonDocument> merging = new ArrayList<>();
        BsonDocument mergeSort = null;
        Step next = cut < steps.size() ? steps.get(cut) : null;
        if (next != null && next.is("$group")) {
            onShards.add(new Step(Stages.PARTIAL_GROUP, next.spec(), next.kind(), next.stage()));
            merging.add(new BsonDocument(Stages.MERGE_GROUPS, next.spec()));
            cut++;
        } else {
            if (next != null && (next.is("$sort") || next.is("$geoNear"))) {
                onShards.add(next);
                mergeSort = next.is("$sort") ? next.spec().asDocument() : GeoNear.ORDER;
                cut++;
            }
            long needed = documentsNeeded(steps, cut);
            if (needed > 0) {
                onShards.add(new Step("$limit", new BsonInt64(needed), Stages.Kind.WHOLE, OrderStages.limit(needed)));
            }
        }
        merging.addAll(toDocuments(steps.subList(cut, steps.size())));
        return new Split(source(onShards), mergeSort, List.copyOf(merging));
    }

    private static int prefix(List<Step> steps, Predicate<Step> test) {
        return (int) steps.stream().takeWhile(test).count();
    }

    private static List<BsonDocument> toDocuments(List<Step> steps) {
        return steps.stream().map(Step::toDocument).toList();
    }
}
