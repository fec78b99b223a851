package org.ostraca.planner.rule;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.analysis.Conjunct;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.Effects;

/** What the rules that move filters share. */
final class Pushdown {

    private Pushdown() {}

    /**
     * Moves ahead of the stage each condition that the function can restate for its input. One that can fail goes only if
     * it will meet the same documents: the stage passes on all, and no condition before it stays behind.
     */
    static @Nullable List<Stage> ahead(
            Stage stage, Stage.Match match, ParseCache parsed, Function<Conjunct, @Nullable BsonDocument> restate) {
        List<BsonDocument> moved = new ArrayList<>();
        List<BsonDocument> kept = new ArrayList<>();
        for (Conjunct conjunct : Conjunct.allIn(match.filter(), parsed)) {
            Effects effects = conjunct.clause().effects();
            boolean free =
                    !effects.random() && (!effects.canFail() || (kept.isEmpty() && stage instanceof Stage.Mapping));
            BsonDocument restated = free ? restate.apply(conjunct) : null;
            if (restated == null) {
                kept.add(conjunct.source());
            } else {
                moved.add(restated);
            }
        }
        if (moved.isEmpty()) {
            return null;
        }
        Stage before = new Stage.Match(Conjunct.join(moved));
        return kept.isEmpty()
                ? List.of(before, stage)
                : List.of(before, stage, new Stage.Match(Conjunct.join(kept), match.inferred()));
    }
}
