package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.ColocatedJoins;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.routing.Route;

/** The joins of one query that the shards do themselves, and the collections that those read. */
record ShardJoins(List<Stage.Lookup> stages, List<Evaluation.Joined> collections) {

    static final ShardJoins NONE = new ShardJoins(List.of(), List.of());

    /** The joins that would be, if their other side is hashed by its join field too. */
    static List<Stage.Lookup> candidates(Query query, Route route, ParseCache parsed) {
        return !query.stages().isEmpty()
                        && route.collection().placement() instanceof ShardKey key
                        && !key.isRanged()
                        && key.paths().size() == 1
                ? ColocatedJoins.onKey(FieldPath.of(key.paths().get(0)), query, parsed)
                : List.of();
    }

    static Namespace otherSide(Stage.Lookup join, Route route) {
        Foreign from = requireNonNull(join.from());
        return new Namespace(
                requireNonNullElse(
                        from.database(), route.collection().namespace().database()),
                from.collection());
    }

    /** Only its own leader can charge a collection's throughput budget. */
    static boolean liesWith(Stage.Lookup join, Route other) {
        return other.collection().placement() instanceof ShardKey key
                && !key.isRanged()
                && key.paths().equals(List.of(requireNonNull(join.foreignField())))
                && other.collection().quota().throughput() == 0;
    }

    /** A shard may read a second collection only at a snapshot that has been closed for both. */
    static ShardJoins of(Query query, Route route, ParseCache parsed, QuerySnapshot.@Nullable Taken snapshot) {
        if (snapshot == null
                || !snapshot.routes().containsKey(route.collection().namespace())) {
            return NONE;
        }
        List<Stage.Lookup> stages = new ArrayList<>();
        List<Evaluation.Joined> collections = new ArrayList<>();
        for (Stage.Lookup join : candidates(query, route, parsed)) {
            snapshot.routes()
                    .getOrDefault(otherSide(join, route), Optional.empty())
                    .filter(other -> liesWith(join, other))
                    .map(Route::collection)
                    .ifPresent(other -> {
                        stages.add(join);
                        collections.add(new Evaluation.Joined(
                                other.namespace().collection(), other.id(), other.version(), other.readyIndexIds()));
                    });
        }
        return new ShardJoins(stages, collections);
    }
}
