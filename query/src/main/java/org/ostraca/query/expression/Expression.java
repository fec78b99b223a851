package org.ostraca.query.expression;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.ComputedValues;

/** A parsed aggregation expression. */
public final class Expression {
    private final Node node;
    private final int slots;

    private final Term term;

    private Expression(Node node, Parser parser) {
        this.node = bounded(node, parser.context().workspace());
        slots = parser.slots();
        term = parser.term();
    }

    private static Node bounded(Node node, Workspace workspace) {
        if (node instanceof Node.Constant constant) {
            return new Node.Constant(ComputedValues.checked(constant.value(), workspace));
        }
        return node instanceof PathNode ? node : frame -> ComputedValues.checked(node.evaluate(frame), workspace);
    }

    public static Expression parse(BsonValue spec, QueryContext context) {
        Parser parser = new Parser(context);
        Node node = parser.parse(spec);
        return new Expression(node, parser);
    }

    /** Parses an expression whose field paths start at the second document given to {@link #evaluate(BsonDocument, BsonDocument)}. */
    public static Expression parseNested(BsonValue spec, QueryContext context) {
        Parser parser = new Parser(context);
        Node node = parser.parseWith(List.of("CURRENT"), spec);
        return new Expression(node, parser);
    }

    /** Evaluates the {@code let} option of a command. Each variable may use those before it, but no field. */
    public static BsonDocument evaluateLet(BsonDocument let, QueryContext context) {
        BsonDocument values = new BsonDocument();
        let.forEach((name, spec) -> {
            checkVariableName(name);
            Parser parser = new Parser(context.withVariables(values));
            Node node = parser.parse(spec);
            if (parser.readsDocument()) {
                throw Problem.LET_READS_FIELD.error("The variable '" + name + "' of a command cannot refer to a field");
            }
            BsonValue value = bounded(node, context.workspace()).evaluate(Frame.of(RawDocument.EMPTY, parser.slots()));
            values.put(name, value == null ? QueryContext.MISSING : value);
        });
        return values;
    }

    /** The value of a constant expression, with null for a missing one. Java's null if it is not constant. */
    public static @Nullable BsonValue foldOrNull(BsonValue spec, QueryContext context) {
        Expression expression = parse(spec, context);
        return expression.isConstant() ? Values.orNull(expression.constant()) : null;
    }

    /** Refuses a name that a user may not give to a variable. */
    public static void checkVariableName(String name) {
        Parser.checkName(name, false);
    }

    /** Whether the name, with its dollar sign, is that of an expression operator. */
    public static boolean isOperator(String name) {
        return Operators.find(name) != null;
    }

    /** The value for this document, or null if it is missing. */
    public @Nullable BsonValue evaluate(BsonDocument root) {
        return node instanceof PathNode path
                        && path.base() == null
                        && path.path().size() == 1
                ? path.path().partIn(root, 0)
                : node.evaluate(Frame.of(root, slots));
    }

    /** The value of an expression from {@link #parseNested} for a document inside the root. */
    public @Nullable BsonValue evaluate(BsonDocument root, BsonDocument current) {
        Frame frame = Frame.of(root, slots);
        frame.slots()[0] = current;
        return node.evaluate(frame);
    }

    public Term term() {
        return term;
    }

    /** Whether the value is the same for every document. The context's variables are constants. */
    public boolean isConstant() {
        return node instanceof Node.Constant;
    }

    /** The value if the expression is constant and not missing, otherwise null. */
    public @Nullable BsonValue constant() {
        return node instanceof Node.Constant constant ? constant.value() : null;
    }

    /** The path if the expression is nothing but a field of the document, otherwise null. */
    public @Nullable FieldPath fieldPath() {
        return node instanceof PathNode path && path.base() == null ? path.path() : null;
    }

    private enum Problem implements Coded {
        LET_READS_FIELD(4890500);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
