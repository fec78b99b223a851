package org.ostraca.query.pipeline;

import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;

/**
 * What a stage is parsed in.
 *
 * @param internal whether the stages come from a split, and so may be ones that clients cannot send
 * @param depth how many pipelines enclose this one
 */
record Setting(QueryContext context, Environment environment, boolean internal, int depth) {
    private static final int MAX_DEPTH = 20;

    Setting nested(QueryContext inner) {
        if (depth >= MAX_DEPTH) {
            throw ErrorCode.MAX_SUB_PIPELINE_DEPTH_EXCEEDED.error("Pipelines nest at most " + MAX_DEPTH + " deep");
        }
        return new Setting(inner, environment, false, depth + 1);
    }

    Expression expression(BsonValue spec) {
        return Expression.parse(spec, context);
    }
}
