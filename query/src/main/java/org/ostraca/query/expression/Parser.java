package org.ostraca.query.expression;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Metadata;

/** Turns the BSON of one expression into nodes, resolving variables to slots and folding constants. */
final class Parser {
    private static final Node ROOT = Frame::root;

    private final QueryContext context;

    /** The variables in scope, innermost last. A variable's position is its slot. */
    private final List<String> scope = new ArrayList<>();

    /** The parts of the operator that is being parsed, so far. */
    private List<Term> terms = new ArrayList<>();

    private int slots;
    private int varyingParts;
    private boolean readsDocument;
    private boolean folding = true;

    Parser(QueryContext context) {
        this.context = context;
    }

    QueryContext context() {
        return context;
    }

    /** For an operator whose value can be far larger than its operands. */
    Reservation reserve(String operator) {
        return new Reservation(operator, context.workspace());
    }

    int slots() {
        return slots;
    }

    boolean readsDocument() {
        return readsDocument;
    }

    /** Keeps the operator being parsed, and all around it, from being folded into a constant. */
    void markVarying() {
        varyingParts++;
    }

    /** Says that the operator being parsed reads this path, though it has no operand for it. */
    void markRead(FieldPath path) {
        terms.add(new Term.Field(path));
    }

    /** The tree of what was parsed last. */
    Term term() {
        return terms.get(terms.size() - 1);
    }

    Node parse(BsonValue spec) {
        List<Term> siblings = terms;
        terms = new ArrayList<>();
        Node node = parseFolded(spec);
        if (node instanceof Node.Constant constant) {
            siblings.add(new Term.Constant(constant.value()));
        } else if (spec instanceof BsonDocument document) {
            String first = document.getFirstKey();
            siblings.add(new Term.Call(first.startsWith("$") ? first : Term.Call.OBJECT, terms));
        } else {
            siblings.add(spec.isArray() ? new Term.Call(Term.Call.ARRAY, terms) : term());
        }
        terms = siblings;
        return node;
    }

    private Node parseFolded(BsonValue spec) {
        int varyingBefore = varyingParts;
        Node node = parseUnfolded(spec);
        if (!folding || varyingParts != varyingBefore || node instanceof Node.Constant) {
            return node;
        }
        return new Node.Constant(node.evaluate(Frame.of(RawDocument.EMPTY, slots)));
    }

    /** Checks the syntax of a part that will never run, without raising the errors that running it would. */
    void checkUnreachable(BsonValue spec) {
        boolean before = folding;
        folding = false;
        parse(spec);
        folding = before;
    }

    @Nullable
    Node parseOptional(@Nullable BsonValue spec) {
        return spec == null ? null : parse(spec);
    }

    /** The operands of an operator: the elements of an array, or any other value alone. */
    List<Node> parseOperands(BsonValue spec) {
        return spec instanceof BsonArray array ? array.stream().map(this::parse).toList() : List.of(parse(spec));
    }

    /** The slot that the first variable of the next {@link #parseWith} gets. The others follow it. */
    int nextSlot() {
        return scope.size();
    }

    Node parseWith(List<String> variables, BsonValue spec) {
        int outer = scope.size();
        variables.forEach(name -> checkName(name, false));
        scope.addAll(variables);
        slots = Math.max(slots, scope.size());
        Node node = parse(spec);
        scope.subList(outer, scope.size()).clear();
        return node;
    }

    private Node parseUnfolded(BsonValue spec) {
        if (spec instanceof BsonString text && text.getValue().startsWith("$")) {
            return parsePath(text.getValue());
        }
        if (spec instanceof BsonArray) {
            List<Node> elements = parseOperands(spec);
            return frame -> {
                BsonArray values = new BsonArray(elements.size());
                for (Node element : elements) {
                    values.add(Values.orNull(element.evaluate(frame)));
                }
                return values;
            };
        }
        if (spec instanceof BsonDocument document && !document.isEmpty()) {
            return document.getFirstKey().startsWith("$") ? parseOperator(document) : parseObject(document);
        }
        return new Node.Constant(spec);
    }

    private Node parseOperator(BsonDocument spec) {
        String name = spec.getFirstKey();
        if (spec.size() > 1) {
            throw Problem.SEVERAL_OPERATORS.error("An object with the operator " + name + " can have no other field");
        }
        Operators.Syntax syntax = Operators.find(name);
        if (syntax == null) {
            throw ErrorCode.INVALID_PIPELINE_OPERATOR.error("There is no expression operator " + name);
        }
        return syntax.parse(name, requireNonNull(spec.get(name)), this);
    }

    private Node parseObject(BsonDocument spec) {
        Map<String, Node> fields = new LinkedHashMap<>();
        spec.forEach((name, value) -> {
            FieldPath.checkName(name);
            fields.put(name, parse(value));
        });
        return frame -> {
            BsonDocument result = new BsonDocument();
            fields.forEach((name, node) -> {
                BsonValue value = node.evaluate(frame);
                if (value != null) {
                    result.put(name, value);
                }
            });
            return result;
        };
    }

    private Node parsePath(String text) {
        if (text.length() == 1) {
            throw Problem.BARE_DOLLAR.error("'$' alone is not a field path: use {$literal: '$'} for the text");
        }
        String full = text.startsWith("$$") ? text.substring(2) : "CURRENT." + text.substring(1);
        int dot = full.indexOf('.');
        String name = dot < 0 ? full : full.substring(0, dot);
        checkName(name, true);
        Node base = variable(name);
        FieldPath path = dot < 0 ? FieldPath.of(name) : FieldPath.parse(full);
        if (!base.equals(ROOT)) {
            terms.add(new Term.Variable(path));
            return dot < 0 ? base : new PathNode(base, path.slice(1, path.size()));
        }
        if (dot < 0) {
            terms.add(new Term.Root());
            return frame -> Metadata.without(frame.root());
        }
        FieldPath field = path.slice(1, path.size());
        terms.add(new Term.Field(field));
        return new PathNode(null, field);
    }

    private Node variable(String name) {
        int slot = scope.lastIndexOf(name);
        if (slot >= 0) {
            markVarying();
            return frame -> frame.slots()[slot];
        }
        if (name.equals("ROOT")
                || (name.equals("CURRENT") && !context.variables().containsKey(name))) {
            markVarying();
            readsDocument = true;
            return ROOT;
        }
        BsonValue value = context.variables().get(name);
        if (QueryContext.UNBOUND.equals(value)) {
            markVarying();
            return frame -> null;
        }
        if (value != null) {
            return new Node.Constant(value.equals(QueryContext.MISSING) ? null : value);
        }
        return switch (name) {
            case "REMOVE", "SEARCH_META" -> new Node.Constant(null);
            case "USER_ROLES" -> new Node.Constant(new BsonArray());
            case "NOW", "CLUSTER_TIME" -> {
                markVarying();
                yield frame -> {
                    throw Problem.UNAVAILABLE_VARIABLE.error("$$" + name + " has no value here");
                };
            }
            default -> throw Problem.UNDEFINED_VARIABLE.error("The variable $$" + name + " is not defined");
        };
    }

    /** System variables start with a capital. They may be read, and only CURRENT may be bound. */
    static void checkName(String name, boolean reading) {
        boolean valid = !name.isEmpty();
        for (int i = 0; valid && i < name.length(); i++) {
            char c = name.charAt(i);
            boolean capital = c >= 'A' && c <= 'Z';
            valid = (c >= 'a' && c <= 'z')
                    || c > Byte.MAX_VALUE
                    || (i == 0 ? capital && reading : capital || c == '_' || (c >= '0' && c <= '9'));
        }
        if (!valid && !name.equals("CURRENT")) {
            throw ErrorCode.FAILED_TO_PARSE.error("'" + name
                    + "' is not a variable name: start with a lowercase letter, then use letters, digits and '_'");
        }
    }

    private enum Problem implements Coded {
        SEVERAL_OPERATORS(15983),
        BARE_DOLLAR(16872),
        UNDEFINED_VARIABLE(17276),
        UNAVAILABLE_VARIABLE(51144);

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
