package org.ostraca.planner.analysis;

import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.expression.Term;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Where in a stage's input the paths of its output come from. */
public final class Origins {

    private Origins() {}

    /** The path at which a filter or a sort finds in the input just what it finds at this one in the output, if any. */
    public static @Nullable FieldPath of(Stage stage, FieldPath path, ParseCache parsed) {
        if (stage instanceof Stage.Project project) {
            return parsed.projection(project).origin(path);
        }
        if (stage instanceof Stage.ReplaceRoot replace) {
            return parsed.expression(replace.expression()).term() instanceof Term.Field root
                    ? below(root.path(), path, 0)
                    : null;
        }
        if (stage instanceof Stage.Join join) {
            return apart(path, join.as()) ? path : null;
        }
        if (stage instanceof Stage.Unwind unwind) {
            String index = unwind.indexPath();
            return apart(path, unwind.path()) && (index == null || apart(path, index)) ? path : null;
        }
        return stage instanceof Stage.DropMetadata ? path : null;
    }

    /** The path that a part of a group's key is the value of, and how many parts of the output's path name that part. */
    public record KeyPart(FieldPath source, int depth) {
        public FieldPath originOf(FieldPath path) {
            return below(source, path, depth);
        }
    }

    /** The part of the key that this path of a group's output lies in, if that is a plain path of the input. */
    public static @Nullable KeyPart keyPart(Stage.Group group, FieldPath path, ParseCache parsed) {
        BsonValue key = group.spec().asDocument().get("_id");
        boolean compound = key instanceof BsonDocument && !Grouping.isComputed(key);
        int depth = compound ? 2 : 1;
        if (key == null || !path.part(0).equals("_id") || path.size() < depth) {
            return null;
        }
        BsonValue part = compound ? key.asDocument().get(path.part(1)) : key;
        return part != null && parsed.expression(part).term() instanceof Term.Field source
                ? new KeyPart(source.path(), depth)
                : null;
    }

    private static FieldPath below(FieldPath parent, FieldPath path, int from) {
        return from == path.size() ? parent : FieldPath.of(parent + "." + path.slice(from, path.size()));
    }

    /** Writing a nested path may replace an array or a scalar on its way, so the whole top-level field counts. */
    private static boolean apart(FieldPath path, String written) {
        return !path.part(0).equals(FieldPath.of(written).part(0));
    }
}
