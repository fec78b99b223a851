package org.ostraca.router.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.ConfigCollections;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/** Listing, adding and removing shards, the balancer, and the cluster's parameters. */
final class ClusterCommands {

    private ClusterCommands() {}

    static List<Command> rows() {
        return Stream.of(
                        Command.of("listShards", Requirement.onCluster("listShards"), ClusterCommands::listShards),
                        Command.ddl("addShard", Requirement.onCluster("addShard"), ClusterCommands::addShard),
                        Command.ddl(
                                "removeShard",
                                Requirement.onCluster("removeShard"),
                                invocation -> invocation
                                        .cluster()
                                        .change(new Ddl.RemoveShard(
                                                invocation.arguments().string("removeShard"))),
                                Field.string("removeShard").required()),
                        Command.ddl(
                                "balancerStart",
                                Requirement.onCluster("setClusterParameter"),
                                invocation -> invocation.cluster().change(new Ddl.SetParameter(Setting.BALANCER, 1))),
                        Command.ddl(
                                "balancerStop",
                                Requirement.onCluster("setClusterParameter"),
                                ClusterCommands::stopBalancer),
                        Command.pooled(
                                "balancerStatus", Requirement.onCluster("listShards"), ClusterCommands::balancerStatus),
                        Command.pooled(
                                "balancerCollectionStatus",
                                Requirement.onNamespace("enableSharding"),
                                ClusterCommands::collectionStatus,
                                Field.string("balancerCollectionStatus").required()),
                        Command.of(
                                "getClusterParameter",
                                Requirement.onCluster("getClusterParameter"),
                                ClusterCommands::getParameters,
                                Field.of(
                                                "getClusterParameter",
                                                "a name, an array of names or \"*\"",
                                                BsonType.STRING,
                                                BsonType.ARRAY)
                                        .required()),
                        Command.ddl(
                                "setClusterParameter",
                                Requirement.onCluster("setClusterParameter"),
                                ClusterCommands::setParameter,
                                Field.document("setClusterParameter").required()))
                .map(command -> command.with(Command.Trait.ADMIN))
                .toList();
    }

    private static CompletableFuture<BsonDocument> listShards(Invocation invocation) {
        return invocation.cluster().topology().thenApply(topology -> Doc.doc()
                .addArray("shards", ConfigCollections.shards(topology))
                .build());
    }

    private static CompletableFuture<BsonDocument> addShard(Invocation invocation) {
        if (!(invocation.subject() instanceof BsonNumber number) || number.doubleValue() != 1) {
            throw ErrorCode.BAD_VALUE.error(
                    "Write {addShard: 1}: the cluster puts the shard on its own nodes, and a new node joins by being started");
        }
        return invocation.cluster().change(new Ddl.AddShard());
    }

    /** Returns when the move that is under way has ended. */
    private static CompletableFuture<BsonDocument> stopBalancer(Invocation invocation) {
        Cluster cluster = invocation.cluster();
        return cluster.changeAndWait(
                new Ddl.SetParameter(Setting.BALANCER, 0), invocation.deadline(), () -> cluster.jobs()
                        .thenApply(ClusterCommands::isMoving));
    }

    private static boolean isMoving(CatalogRequest.Jobs jobs) {
        return jobs.jobs().stream()
                .anyMatch(job -> job.work() instanceof Job.Settle
                        || (job.work() instanceof Job.Copy copy && copy.subject() instanceof Job.Move));
    }

    private static Doc balancerStatus(Invocation invocation) {
        boolean on = invocation.env().await(invocation.cluster().topology()).setting(Setting.BALANCER) != 0;
        CatalogRequest.Jobs jobs = invocation.env().await(invocation.cluster().jobs());
        return Doc.doc()
                .add("mode", on ? "full" : "off")
                .add("inBalancerRound", isMoving(jobs) || (on && !jobs.balanced()))
                .add("numBalancerRounds", jobs.balancerRounds());
    }

    /** One balancer serves all collections, so they are in balance together or not at all. */
    private static Doc collectionStatus(Invocation invocation) {
        Namespace namespace = Namespace.parse(invocation.arguments().string("balancerCollectionStatus"));
        Route route = invocation
                .env()
                .await(invocation.cluster().lookup(namespace))
                .filter(found -> found.collection().isSharded())
                .orElseThrow(() -> ErrorCode.NAMESPACE_NOT_SHARDED.error(namespace + " is not a sharded collection"));
        RangeMap ranges = route.collection().ranges();
        if (ranges.chunks().stream()
                .anyMatch(chunk -> ranges.zoneOf(chunk) != null
                        && !route.topology().group(chunk.shard()).zones().contains(ranges.zoneOf(chunk)))) {
            return Doc.doc().add("balancerCompliant", false).add("firstComplianceViolation", "zoneViolation");
        }
        if (invocation.env().await(invocation.cluster().jobs()).balanced()) {
            return Doc.doc().add("balancerCompliant", true);
        }
        return Doc.doc()
                .add("balancerCompliant", false)
                .add(
                        "firstComplianceViolation",
                        route.topology().reshaping().draining().isEmpty() ? "chunksImbalance" : "draining");
    }

    private static CompletableFuture<BsonDocument> getParameters(Invocation invocation) {
        List<BsonValue> names =
                invocation.subject() instanceof BsonArray several ? several : List.of(invocation.subject());
        if (!names.stream().allMatch(BsonValue::isString)) {
            throw ErrorCode.TYPE_MISMATCH.error("The names of parameters are strings");
        }
        List<Setting> settings = invocation.subject().equals(new BsonString("*"))
                ? List.of(Setting.values())
                : names.stream()
                        .map(name -> Setting.named(name.asString().getValue()))
                        .toList();
        return invocation.cluster().topology().thenApply(topology -> Doc.doc()
                .addArray(
                        "clusterParameters",
                        settings.stream()
                                .map(setting -> Doc.doc()
                                        .add("_id", setting.parameter())
                                        .add(setting.field(), topology.settingValue(setting))
                                        .build())
                                .toList())
                .build());
    }

    /** The value may be wrapped as {@code {value: …}}, in the form that reading it gives. */
    private static CompletableFuture<BsonDocument> setParameter(Invocation invocation) {
        BsonDocument given = invocation.subject().asDocument();
        if (given.size() != 1) {
            throw ErrorCode.INVALID_OPTIONS.error("Set one parameter at a time: {setClusterParameter: {name: value}}");
        }
        Setting setting = Setting.named(given.getFirstKey());
        BsonValue value = given.values().iterator().next();
        return invocation
                .cluster()
                .change(new Ddl.SetParameter(
                        setting,
                        setting.check(
                                value instanceof BsonDocument wrapped && wrapped.size() == 1
                                        ? wrapped.get(setting.field(), value)
                                        : value)))
                // This router heeds it from its next command on.
                .thenCompose(reply -> invocation.cluster().topology().thenApply(current -> reply));
    }
}
