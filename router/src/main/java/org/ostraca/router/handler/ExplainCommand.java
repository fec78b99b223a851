package org.ostraca.router.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.insight.Product;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.read.Explainer;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.shape.QueryShape;
import org.ostraca.router.shape.Steering;

/** Says which shards a command asks and how each finds its documents. A write is planned, never done. */
final class ExplainCommand {
    private ExplainCommand() {}

    static List<Command> rows() {
        return List.of(Command.of(
                        "explain",
                        DataNeeds::explain,
                        ExplainCommand::unwrap,
                        Field.document("explain").required(),
                        Field.string("verbosity")
                                .oneOf(ErrorCode.BAD_VALUE, "queryPlanner", "executionStats", "allPlansExecution"))
                .with(Command.Trait.READ_CONCERN, Command.Trait.WRITE_CONCERN));
    }

    private static CompletableFuture<BsonDocument> unwrap(Invocation outer) {

        boolean execute =
                !new BsonString("queryPlanner").equals(outer.arguments().value("verbosity"));
        return explain(outer.explained(), execute);
    }

    static CompletableFuture<BsonDocument> explain(Invocation invocation, boolean execute) {
        Arguments arguments = invocation.arguments();
        Steering steering = invocation.steering();
        Operation operation = invocation.operation(steering);
        QueryShape shape =
                QueryShape.of(invocation.database(), invocation.request().body());
        String name = invocation.command().name();
        Explainer explainer = new Explainer(invocation.services().reads(), execute, steering);
        CompletableFuture<Doc> explained =
                switch (name) {
                    case "find" ->
                        explainer.read(
                                invocation.namespace(), operation, ReadSpec.of(ReadCommands.findQuery(arguments)));
                    case "count" ->
                        explainer.read(
                                invocation.namespace(), operation, ReadSpec.of(ReadCommands.countQuery(arguments)));
                    case "distinct" ->
                        explainer.read(
                                invocation.namespace(), operation, ReadSpec.of(ReadCommands.distinctQuery(arguments)));
                    case "aggregate" ->
                        explainer.aggregation(
                                ReadCommands.aggregated(invocation),
                                operation,
                                ReadCommands.aggregation(invocation, operation));
                    case "mapReduce" ->
                        explainer.aggregation(invocation.namespace(), operation, MapReduceCommand.spec(invocation));
                    case "update" ->
                        explainer.write(
                                invocation.namespace(),
                                operation,
                                Modifications.update(only(arguments, "updates"), arguments, operation)
                                        .get());
                    case "delete" ->
                        explainer.write(
                                invocation.namespace(),
                                operation,
                                Modifications.delete(only(arguments, "deletes"), operation));
                    case "findAndModify" ->
                        explainer.write(
                                invocation.namespace(), operation, Modifications.findAndModify(arguments, operation));
                    default -> throw ErrorCode.ILLEGAL_OPERATION.error("The command " + name + " cannot be explained");
                };
        return explained.thenApply(
                report -> report.add("queryShapeHash", shape == null ? null : new BsonString(shape.hash()))
                        .add("command", invocation.request().body())
                        .add("serverInfo", Doc.doc().add("version", Product.MONGODB_VERSION))
                        .build());
    }

    private static BsonDocument only(Arguments arguments, String field) {
        List<BsonDocument> statements = arguments.documents(field);
        if (statements.size() != 1) {
            throw ErrorCode.INVALID_LENGTH.error("explain takes one statement at a time");
        }
        return statements.get(0);
    }
}
