package org.ostraca.planner.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.planner.Query;
import org.ostraca.planner.rule.DropEarlierSort;
import org.ostraca.planner.rule.DropUnreadProjection;
import org.ostraca.planner.rule.FilterBeforeGroup;
import org.ostraca.planner.rule.FilterBeforeMapping;
import org.ostraca.planner.rule.FilterBeforeSort;
import org.ostraca.planner.rule.FilterBeforeUnwind;
import org.ostraca.planner.rule.FilterIntoScan;
import org.ostraca.planner.rule.FilterIntoUnion;
import org.ostraca.planner.rule.FirstOfEachIntoScan;
import org.ostraca.planner.rule.InferFilter;
import org.ostraca.planner.rule.LimitBeforeMapping;
import org.ostraca.planner.rule.LimitIntoScan;
import org.ostraca.planner.rule.LimitIntoSort;
import org.ostraca.planner.rule.LimitIntoUnion;
import org.ostraca.planner.rule.MergeFilters;
import org.ostraca.planner.rule.MergeLimits;
import org.ostraca.planner.rule.Rule;
import org.ostraca.planner.rule.ScanRule;
import org.ostraca.planner.rule.SortBeforeStage;
import org.ostraca.planner.rule.SortIntoScan;
import org.ostraca.planner.rule.SummaryIntoScan;
import org.ostraca.query.stage.GeoNearSpec;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageParser;

/** Rewrites a query with the rules until none applies. */
public final class Optimizer {

    /** Filters go first, since a sort that had passed a stage might stand before one that cannot. */
    private static final List<List<Rule>> PHASES = List.of(
            List.of(
                    new MergeFilters(),
                    new FilterBeforeMapping(),
                    new FilterBeforeUnwind(),
                    new FilterBeforeSort(),
                    new FilterBeforeGroup(),
                    new FilterIntoUnion(),
                    new InferFilter(),
                    new DropEarlierSort()),
            List.of(
                    new MergeLimits(),
                    new SortBeforeStage(),
                    new LimitBeforeMapping(),
                    new LimitIntoSort(),
                    new LimitIntoUnion(),
                    new DropUnreadProjection()));

    private static final List<ScanRule> SCAN_RULES = List.of(
            new FilterIntoScan(),
            new SortIntoScan(),
            new LimitIntoScan(),
            new SummaryIntoScan(),
            new FirstOfEachIntoScan());

    private final ParseCache parsed;
    private final Consumer<String> fired;

    /** The consumer is told the name of each rule that applies. */
    public Optimizer(ParseCache parsed, Consumer<String> fired) {
        this.parsed = parsed;
        this.fired = fired;
    }

    public static Query optimize(Query query, ParseCache parsed) {
        return query.stages().isEmpty() ? query : new Optimizer(parsed, rule -> {}).rewrite(query);
    }

    public static List<String> ruleNames() {
        return Stream.<Object>concat(PHASES.stream().flatMap(List::stream), SCAN_RULES.stream())
                .map(Optimizer::nameOf)
                .toList();
    }

    private static String nameOf(Object rule) {
        return rule.getClass().getSimpleName();
    }

    public Query rewrite(Query written) {
        if (written.access() != null
                && !written.stages().isEmpty()
                && written.stages().get(0) instanceof Stage.RankFusion) {
            throw ErrorCode.BAD_VALUE.error("Each ranking of $rankFusion chooses its own index, so it takes no hint");
        }
        Query query = searchVectors(searchNear(written.carrying(StageParser.metadataOf(written.stages()))));
        query = query.then(rewrite(query.stages()));
        for (Query next = intoScan(query); next != null; next = intoScan(query)) {
            query = next;
        }
        return query;
    }

    /** The scan's limit keeps all later stages behind the search. */
    private static Query searchVectors(Query query) {
        if (query.stages().isEmpty() || !(query.stages().get(0) instanceof Stage.VectorSearch search)) {
            return query;
        }
        if (query.access() != null) {
            throw ErrorCode.BAD_VALUE.error("A vector search always reads its own index, so it takes no hint");
        }
        return query.filtered(search.filter())
                .using(new Query.Access(null, null, null, search.query()))
                .window(0, search.query().limit())
                .withoutFirstStage();
    }

    /** Only filters without conditions can stand before a {@code $geoNear}. */
    private Query searchNear(Query query) {
        List<Stage> stages = query.stages();
        for (int i = 0; i < stages.size(); i++) {
            if (stages.get(i) instanceof Stage.GeoNear near) {
                List<Stage> rest = new ArrayList<>(stages.subList(i, stages.size()));
                rest.set(0, new Stage.Distances(near.spec()));
                return query.filtered(new GeoNearSpec(near.spec(), parsed.context()).filter())
                        .then(rest);
            }
        }
        return query;
    }

    /** The pipelines of joins and unions are rewritten when they are opened, with their variables known. */
    private List<Stage> rewrite(List<Stage> written) {
        List<Stage> stages = new ArrayList<>(written);
        stages.replaceAll(stage -> stage instanceof Stage.Facet facet
                ? new Stage.Facet(facet.branches().stream()
                        .map(branch -> new Stage.Branch(branch.name(), rewrite(branch.pipeline())))
                        .toList())
                : stage);
        for (List<Rule> phase : PHASES) {
            // From the end, so that filters travel together. One by one, each would have the others inferred anew.
            int at = stages.size() - 2;
            while (at >= 0) {
                parsed.context().checkInterrupt();
                List<Stage> pair = stages.subList(at, at + 2);
                at = rewritePair(phase, pair) ? Math.min(stages.size() - 2, at + pair.size() - 1) : at - 1;
            }
        }
        return stages;
    }

    private boolean rewritePair(List<Rule> rules, List<Stage> pair) {
        for (Rule rule : rules) {
            List<Stage> replacement = rule.apply(pair.get(0), pair.get(1), parsed);
            if (replacement != null) {
                fired.accept(nameOf(rule));
                pair.clear();
                pair.addAll(replacement);
                return true;
            }
        }
        return false;
    }

    private @Nullable Query intoScan(Query query) {
        for (ScanRule rule : query.stages().isEmpty() ? List.<ScanRule>of() : SCAN_RULES) {
            Query next = rule.apply(query, query.stages().get(0), parsed);
            if (next != null) {
                fired.accept(nameOf(rule));
                return next;
            }
        }
        return null;
    }
}
