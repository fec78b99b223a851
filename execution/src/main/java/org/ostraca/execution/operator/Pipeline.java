package org.ostraca.execution.operator;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.ostraca.base.env.Env;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageDocuments;

/** Stages, compiled to run. */
public final class Pipeline {

    private final List<Stage> stages;
    private final List<UnaryOperator<DocumentStream>> operators = new ArrayList<>();
    private final List<StageProfile> profiles = new ArrayList<>();
    private final StageProfile input = new StageProfile();
    private final boolean profiled;
    private final Env env;

    public Pipeline(List<Stage> stages, ParseCache parsed, Environment environment) {
        this(stages, parsed, environment, false, StageProfile::new);
    }

    private Pipeline(
            List<Stage> stages,
            ParseCache parsed,
            Environment environment,
            boolean profiled,
            Supplier<StageProfile> newProfile) {
        this.stages = stages;
        this.profiled = profiled;
        env = parsed.context().env();
        for (Stage stage : stages) {
            StageProfile profile = newProfile.get();
            profiles.add(profile);
            operators.add(stage.accept(new StageCompiler(parsed, environment, profile)));
        }
    }

    /** One that counts and times each stage. */
    public static Pipeline profiled(List<Stage> stages, ParseCache parsed, Environment environment) {
        return new Pipeline(stages, parsed, environment, true, StageProfile::new);
    }

    /** One that is a part of a stage, which is charged with all that it examines. */
    static Pipeline within(StageProfile stage, List<Stage> stages, ParseCache parsed, Environment environment) {
        return new Pipeline(stages, parsed, environment, false, () -> stage);
    }

    /** The output, computed as it is read. Closing it closes the input. */
    public DocumentStream run(DocumentStream documents) {
        DocumentStream stream = profiled ? input.measure(documents, env) : documents;
        for (int i = 0; i < operators.size(); i++) {
            stream = operators.get(i).apply(stream);
            stream = profiled ? profiles.get(i).measure(stream, env) : stream;
        }
        return stream;
    }

    /** How many documents a profiled pipeline has taken in. */
    public long documentsRead() {
        return input.returned();
    }

    /** The stages as {@code explain} shows them, with or without what they have done. */
    public List<BsonDocument> describe(boolean withFigures) {
        List<BsonDocument> described = new ArrayList<>();
        for (int i = 0; i < stages.size(); i++) {
            List<BsonDocument> parts = StageDocuments.of(stages.subList(i, i + 1));
            described.addAll(parts);
            if (withFigures && !parts.isEmpty()) {
                parts.get(parts.size() - 1).putAll(profiles.get(i).describe());
            }
        }
        return described;
    }
}
