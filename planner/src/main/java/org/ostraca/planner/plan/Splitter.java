package org.ostraca.planner.plan;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.planner.Query;
import org.ostraca.planner.analysis.StageEffects;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.PathSet;

/** Gives the shards all of a query that they can do, and has them send only the fields that the router reads. */
public final class Splitter {

    private final Query query;
    private final List<Stage> stages;
    private final ParseCache parsed;

    private final List<Stage.Lookup> colocated;

    private Splitter(Query query, List<Stage.Lookup> colocated, ParseCache parsed) {
        this.colocated = colocated;
        this.query = query;
        this.stages = query.stages();
        this.parsed = parsed;
    }

    /** The shard runs everything up to the first stage that reaches another collection, other than these joins. */
    public static Split forOneShard(Query query, List<Stage.Lookup> colocated, ParseCache parsed) {
        if (query.stages().isEmpty()) {
            return new Split(query, false, null, List.of());
        }
        Splitter splitter = new Splitter(query, colocated, parsed);
        int cut = splitter.prefix(stage -> !splitter.needsRouter(stage));
        return splitter.unordered(splitter.before(cut), splitter.from(cut));
    }

    public static Split forShards(Query query, List<Stage.Lookup> colocated, ParseCache parsed) {
        return switch (query.output()) {
            case COUNT ->
                new Split(
                        query.withoutSkip(),
                        false,
                        null,
                        List.of(new Stage.Count(Stage.Phase.MERGE, query.skip(), query.limit())));
            case DISTINCT ->
                new Split(
                        query,
                        false,
                        null,
                        List.of(new Stage.Distinct(requireNonNull(query.distinctPath()), Stage.Phase.MERGE)));
            case DOCUMENTS, KEYED -> new Splitter(query, colocated, parsed).documents();
        };
    }

    @SuppressWarnings("ReferenceEquality") // An equal join elsewhere in the pipeline may have another local field.
    private boolean needsRouter(Stage stage) {
        return reachesOut(stage) && colocated.stream().noneMatch(join -> join == stage);
    }

    static boolean reachesOut(Stage stage) {
        return stage instanceof Stage.Facet facet
                ? facet.branches().stream()
                        .flatMap(branch -> branch.pipeline().stream())
                        .anyMatch(Splitter::reachesOut)
                : stage instanceof Stage.Join
                        || stage instanceof Stage.UnionWith
                        || stage instanceof Stage.Source
                        || stage instanceof Stage.Sink;
    }

    private Split documents() {
        BsonDocument sort = query.sort();
        boolean ordered = sort != null
                ? !sort.containsKey("$natural")
                : query.nearest() != null
                        || Filter.forFind(query.filter(), parsed.context()).nearness() != null;
        if (!ordered && !query.hasWindow()) {
            return atFirstWholeStage();
        }
        // A shard gives documents that the window then drops, and no stage may fail on those.
        int cut = prefix(stage -> stage instanceof Stage.Mapping
                && !needsRouter(stage)
                && !(query.hasWindow()
                        && StageEffects.of(List.of(stage), PathSet.NONE, parsed).canFail()));
        List<Stage> router =
                query.hasWindow() ? prepend(new Stage.Limit(query.skip(), query.limit()), from(cut)) : from(cut);
        Query each = query.withoutSkip().yielding(ordered ? Query.Output.KEYED : Query.Output.DOCUMENTS);
        return new Split(each.then(keepingWhatIsRead(before(cut), router)), ordered, null, router);
    }

    private Split atFirstWholeStage() {
        int cut = prefix(stage -> !needsRouter(stage)
                && (stage instanceof Stage.Mapping
                        || stage instanceof Stage.Match
                        || stage instanceof Stage.Unwind
                        || stage instanceof Stage.Redact));
        Stage next = cut < stages.size() ? stages.get(cut) : null;
        if (next instanceof Stage.Group group) {
            return halves(
                    cut,
                    new Stage.Group(group.spec(), Stage.Phase.PARTIAL),
                    new Stage.Group(group.spec(), Stage.Phase.MERGE));
        }
        if (next instanceof Stage.Count count) {
            return halves(
                    cut,
                    new Stage.Count(Stage.Phase.PARTIAL, 0, 0),
                    new Stage.Count(Stage.Phase.MERGE, count.skip(), count.limit()));
        }
        if (next instanceof Stage.Distinct distinct) {
            return halves(cut, distinct, new Stage.Distinct(distinct.path(), Stage.Phase.MERGE));
        }
        if (next instanceof Stage.Sample sample) {
            List<Stage> shards =
                    append(keepingWhatIsRead(before(cut), from(cut)), new Stage.Sample(sample.size(), true));
            return new Split(query.then(shards), true, null, prepend(new Stage.Limit(0, sample.size()), from(cut + 1)));
        }
        if (next instanceof Stage.Sort sort) {
            return new Split(
                    query.then(append(keepingWhatIsRead(before(cut), from(cut)), sort)),
                    false,
                    sort.order(),
                    from(cut + 1));
        }
        boolean bounded = next instanceof Stage.Limit limit && limit.end() != 0;
        return unordered(
                bounded ? append(before(cut), new Stage.Limit(0, ((Stage.Limit) stages.get(cut)).end())) : before(cut),
                from(cut));
    }

    private Split halves(int at, Stage onShards, Stage onRouter) {
        return new Split(query.then(append(before(at), onShards)), false, null, prepend(onRouter, from(at + 1)));
    }

    private Split unordered(List<Stage> shards, List<Stage> router) {
        return new Split(query.then(keepingWhatIsRead(shards, router)), false, null, router);
    }

    private List<Stage> keepingWhatIsRead(List<Stage> shards, List<Stage> rest) {
        PathSet read = StageEffects.of(rest, PathSet.ALL, parsed).reads();
        return read.isAll() ? shards : append(shards, Stage.KeepFields.of(read));
    }

    private int prefix(Predicate<Stage> test) {
        return (int) stages.stream().takeWhile(test).count();
    }

    private List<Stage> before(int cut) {
        return stages.subList(0, cut);
    }

    private List<Stage> from(int cut) {
        return stages.subList(cut, stages.size());
    }

    private static List<Stage> append(List<Stage> list, Stage last) {
        return Stream.concat(list.stream(), Stream.of(last)).toList();
    }

    private static List<Stage> prepend(Stage first, List<Stage> list) {
        return Stream.concat(Stream.of(first), list.stream()).toList();
    }
}
