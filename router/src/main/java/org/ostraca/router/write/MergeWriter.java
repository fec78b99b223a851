package org.ostraca.router.write;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.MergeSpec;
import org.ostraca.query.update.StoredDocuments;
import org.ostraca.router.routing.Cluster;

/** {@code $merge}: turns each document into an insert or an update of the target. */
public final class MergeWriter {
    private static final Coded NOT_UNIQUE = () -> 51183;
    private static final String ID = "_id";

    private final Cluster cluster;
    private final WriteOptions options;
    private final MergeSpec spec;
    private final QueryContext context;
    private final @Nullable CollectionDefinition target;

    public MergeWriter(Cluster cluster, WriteOptions options, MergeSpec spec, QueryContext context) {
        this.cluster = cluster;
        this.options = options;
        this.spec = spec;
        this.context = context;
        target = cluster.env()
                .await(cluster.lookup(options.namespace()))
                .map(route -> route.collection().stored().identified("$merge"))
                .orElse(null);
    }

    public void write(DocumentStream documents) {
        checkIdentifying(spec.on().stream().map(FieldPath::toString).collect(Collectors.toSet()));
        StreamWriter.write(cluster, options, documents, this::add, result -> {
            if (spec.whenNotMatched() == MergeSpec.WhenNotMatched.FAIL && result.matched() == 0) {
                throw ErrorCode.MERGE_STAGE_NO_MATCHING_DOCUMENT.error(
                        "$merge found no match for a document in " + options.namespace());
            }
        });
    }

    private void checkIdentifying(Set<String> fields) {
        Set<String> identity = new HashSet<>(Set.of(ID));
        if (target != null && target.placement() instanceof ShardKey key) {
            identity.addAll(key.paths());
        }
        boolean unique = fields.isEmpty()
                || fields.equals(identity)
                || (target != null
                        && target.indexSpecs().stream()
                                .anyMatch(index -> index.unique()
                                        && !index.isId()
                                        && index.partialFilter() == null
                                        && index.collation().equals(context.collation())
                                        && index.keyPattern().keySet().equals(fields)));
        if (!unique) {
            throw NOT_UNIQUE.error("$merge needs a unique index on exactly " + fields + " in " + options.namespace()
                    + ", with the pipeline's collation");
        }
    }

    private void add(BatchWrite batch, int id, RawDocument given) {
        boolean needsId = spec.on().isEmpty() || spec.on().contains(FieldPath.of(ID));
        RawDocument document = needsId && !given.containsKey(ID)
                ? StoredDocuments.withValidId(given, cluster.env()::newObjectId)
                : given;
        BsonDocument filter = spec.filterFor(document);
        if (spec.on().isEmpty() && target != null && target.placement() instanceof ShardKey key) {
            key.valueOf(document).forEach((path, value) -> filter.put(path, new BsonDocument("$eq", value)));
        }
        if (spec.whenMatched() == MergeSpec.WhenMatched.REPLACE) {
            // It would be taken for an operator.
            document.keySet().forEach(StoredDocuments::checkTopLevelName);
        }
        BsonValue update =
                switch (spec.whenMatched()) {
                    case REPLACE -> document;
                    case MERGE -> new BsonDocument("$set", document);
                    case KEEP_EXISTING, FAIL -> new BsonArray();
                    case PIPELINE -> new BsonArray(spec.pipeline());
                };
        if (spec.whenMatched() == MergeSpec.WhenMatched.FAIL) {
            StreamWriter.addInsert(batch, id, document);
            return;
        }
        boolean upsert = spec.whenNotMatched() == MergeSpec.WhenNotMatched.INSERT;
        BsonDocument variables = spec.whenMatched() == MergeSpec.WhenMatched.PIPELINE
                ? spec.variablesFor(document, context)
                : RawDocument.EMPTY;
        batch.addModification(
                id,
                () -> new Statement.Modification(
                        filter,
                        update,
                        List.of(),
                        null,
                        null,
                        false,
                        upsert,
                        Statement.Image.NONE,
                        null,
                        upsert ? document : null,
                        true,
                        options.operation().withVariables(variables).evaluation()));
    }
}
