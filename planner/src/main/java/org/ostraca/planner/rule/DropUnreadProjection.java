package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.planner.analysis.StageEffects;
import org.ostraca.query.projection.Projection;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.PathSet;

/** A projection goes if it cannot fail, and the next stage reads only fields that it leaves alone. */
public final class DropUnreadProjection implements Rule {
    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.Project project)) {
            return null;
        }
        Projection projection = parsed.projection(project);
        PathSet read = StageEffects.of(List.of(second), PathSet.ALL, parsed).reads();
        if (read.isAll() || projection.effects(PathSet.NONE).canFail()) {
            return null;
        }
        if (second instanceof Stage.Distinct distinct) {
            FieldPath origin = projection.origin(FieldPath.of(distinct.path()));
            return origin == null ? null : List.of(new Stage.Distinct(origin.toString(), distinct.phase()));
        }
        return read.fields().stream().allMatch(projection::leavesAlone) ? List.of(second) : null;
    }
}
