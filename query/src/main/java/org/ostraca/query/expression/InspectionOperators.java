package org.ostraca.query.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.Operands;

/** Operators that tell what a document does not show: sizes, parts of a timestamp, hashes, metadata and chance. */
final class InspectionOperators {
    private InspectionOperators() {}

    static void register(Operators operators) {
        operators.strictUnary(
                "$bsonSize",
                (name, value) -> new BsonInt32(
                        RawDocument.of(Operands.document(value, Problem.BSON_SIZE_TYPE, "The operand of $bsonSize"))
                                .byteLength()));
        operators.strictUnary("$binarySize", InspectionOperators::binarySize);
        operators.strictUnary(
                "$tsSecond",
                (name, value) -> new BsonInt64(Integer.toUnsignedLong(
                        timestamp(name, value, Problem.SECOND_TYPE).getTime())));
        operators.strictUnary(
                "$tsIncrement",
                (name, value) -> new BsonInt64(Integer.toUnsignedLong(
                        timestamp(name, value, Problem.INCREMENT_TYPE).getInc())));
        operators.add("$toHashedIndexKey", (name, spec, parser) -> {
            Node operand = parser.parse(spec);
            return frame -> new BsonInt64(HashedIndexKey.of(Values.orNull(operand.evaluate(frame))));
        });
        operators.add("$meta", InspectionOperators::meta);
        operators.add("$rand", InspectionOperators::rand);
    }

    private static BsonValue binarySize(String name, BsonValue value) {
        byte[] bytes = value instanceof BsonBinary binary
                ? binary.getData()
                : Operands.string(value, Problem.BINARY_SIZE_TYPE, "The operand of " + name)
                        .getBytes(UTF_8);
        return new BsonInt32(bytes.length);
    }

    private static BsonTimestamp timestamp(String name, BsonValue value, Coded problem) {
        if (value instanceof BsonTimestamp timestamp) {
            return timestamp;
        }
        throw Operands.mismatch(problem, "The operand of " + name, "a timestamp", value);
    }

    private static Node meta(String name, BsonValue spec, Parser parser) {
        String keyword = Operands.string(spec, Problem.META_TYPE, "The argument of $meta");
        Metadata kind = Metadata.named(spec);
        if (kind == null) {
            throw Problem.META_UNKNOWN.error("There is no metadata called '" + keyword + "'");
        }
        parser.markVarying();
        // Other kinds are worked out from the whole document.
        if (kind == Metadata.SEARCH_SCORE || kind == Metadata.VECTOR_SEARCH_SCORE) {
            parser.markRead(kind.path());
        }
        return new PathNode(Frame::root, kind.path());
    }

    private static Node rand(String name, BsonValue spec, Parser parser) {
        boolean empty = spec instanceof BsonArray array
                ? array.isEmpty()
                : Operands.document(spec, Problem.RAND_TYPE, "The argument of $rand")
                        .isEmpty();
        if (!empty) {
            throw Problem.RAND_ARGUMENTS.error("$rand takes no arguments: write {$rand: {}}");
        }
        parser.markVarying();
        return frame -> new BsonDouble(parser.context().env().random().nextDouble());
    }

    private enum Problem implements Coded {
        RAND_TYPE(10065),
        META_TYPE(17307),
        META_UNKNOWN(17308),
        BSON_SIZE_TYPE(31393),
        BINARY_SIZE_TYPE(51276),
        RAND_ARGUMENTS(3040501),
        SECOND_TYPE(5687301),
        INCREMENT_TYPE(5687302);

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
