package org.ostraca.planner.plan;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.planner.Query;
import org.ostraca.planner.analysis.Origins;
import org.ostraca.query.stage.Let;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/**
 * Finds the joins that each shard can do by itself. Equal shard-key values of all collections lie on one shard, so that is
 * so where both sides are sharded by the field that they are joined on.
 */
public final class ColocatedJoins {

    private ColocatedJoins() {}

    /** The joins of a query whose local field is the key of its collection, as stored. */
    public static List<Stage.Lookup> onKey(FieldPath key, Query query, ParseCache parsed) {
        List<Stage.Lookup> found = new ArrayList<>();
        List<Stage> stages = parsed.context().collation().isSimple() ? query.stages() : List.of();
        for (int i = 0; i < stages.size(); i++) {
            if (stages.get(i) instanceof Stage.Lookup lookup
                    && key.equals(storedPath(lookup.localField(), stages.subList(0, i), parsed))
                    && lookup.pipeline().stream().noneMatch(Splitter::reachesOut)
                    && JoinPlan.of(
                                    lookup,
                                    new ParseCache(parsed.context()
                                            .withVariables(Let.parse(lookup.let(), parsed.context())
                                                    .unbound())))
                            != null) {
                found.add(lookup);
            }
        }
        return found;
    }

    private static @Nullable FieldPath storedPath(@Nullable String after, List<Stage> stages, ParseCache parsed) {
        FieldPath path = after == null ? null : FieldPath.of(after);
        for (int i = stages.size() - 1; i >= 0 && path != null; i--) {
            Stage stage = stages.get(i);
            boolean onlyChooses =
                    stage instanceof Stage.Match || stage instanceof Stage.Sort || stage instanceof Stage.Limit;
            path = onlyChooses ? path : Origins.of(stage, path, parsed);
        }
        return path;
    }
}
