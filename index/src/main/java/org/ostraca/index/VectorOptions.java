package org.ostraca.index;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Operands;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.vector.Settings;
import org.ostraca.query.vector.VectorField;
import org.ostraca.query.vector.Vectors;

/**
 * The definition of a vector index, in Azure's dialect or Atlas's.
 *
 * @param filtered the top-level fields that are kept beside each vector, {@code _id} among them. Filters and results need no document for those
 */
public record VectorOptions(List<VectorField> fields, List<String> filtered) {
    /** The option of Azure's indexes, and the type in their key. */
    static final String AZURE = "cosmosSearchOptions";

    static final String AZURE_KEY = "cosmosSearch";

    /** The option that holds the {@code type} and {@code definition} of one of Atlas's search indexes. */
    public static final String ATLAS = "vectorSearchOptions";

    static final String ATLAS_KEY = "vectorSearch";

    private static final FieldPath ID = FieldPath.of("_id");
    private static final int MAX_LINKS = 100;
    private static final int USUAL_LINKS = 16;
    private static final int USUAL_BUILD_WIDTH = 64;
    private static final int MAX_BUILD_WIDTH = 3_200;
    private static final List<String> FOREIGN_OPTIONS =
            List.of("unique", "partialFilterExpression", "expireAfterSeconds", "prepareUnique");
    /** The types of a mapping whose fields can be filtered on. */
    private static final List<String> FILTER_MAPPINGS =
            List.of("token", "number", "boolean", "date", "objectId", "uuid");

    /** A search index takes its key from its definition. */
    static void complete(BsonDocument options) {
        if (options.containsKey(ATLAS)) {
            BsonDocument key = new BsonDocument();
            for (VectorField field : ofAtlas(options.get(ATLAS)).fields) {
                if (key.put(field.path().toString(), new BsonString(ATLAS_KEY)) != null) {
                    throw ErrorCode.BAD_VALUE.error("A search index names the vectors at '" + field.path() + "' twice");
                }
            }
            options.put("key", key);
        }
    }

    /** Null unless these are the options of a vector index. */
    static @Nullable VectorOptions parse(BsonDocument options) {
        BsonDocument key = options.getDocument("key");
        boolean azure = key.containsValue(new BsonString(AZURE_KEY));
        boolean atlas = key.containsValue(new BsonString(ATLAS_KEY));
        if (azure != options.containsKey(AZURE) || (azure && key.size() > 1) || atlas != options.containsKey(ATLAS)) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error(
                    "A vector index has the key {path: 'cosmosSearch'} and cosmosSearchOptions, or is made by createSearchIndexes");
        }
        if (!azure && !atlas) {
            return null;
        }
        for (String option : FOREIGN_OPTIONS) {
            if (Values.isTruthy(options.get(option)) || options.get(option) instanceof BsonNumber) {
                throw ErrorCode.CANNOT_CREATE_INDEX.error("A vector index cannot have the option " + option);
            }
        }
        return azure ? ofAzure(key.getFirstKey(), options.get(AZURE)) : ofAtlas(options.get(ATLAS));
    }

    private static VectorOptions ofAzure(String path, @Nullable BsonValue spec) {
        Settings options = Settings.of(
                AZURE,
                spec,
                "kind",
                "dimensions",
                "similarity",
                "m",
                "efConstruction",
                "maxDegree",
                "lBuild",
                "numLists",
                "compression",
                "pqCompressedDims",
                "pqSampleSize");
        options.choice("kind", "vector-hnsw", "vector-diskann", "vector-ivf");
        options.integer("numLists", 1, Integer.MAX_VALUE, 1);
        int links = options.integer(
                "m", 2, MAX_LINKS, Math.min(MAX_LINKS, options.integer("maxDegree", 20, 2_048, 2 * USUAL_LINKS) / 2));
        int buildWidth = options.integer(
                "efConstruction",
                2 * links,
                1_000,
                Math.max(2 * links, options.integer("lBuild", 10, 500, USUAL_BUILD_WIDTH)));
        VectorField field = new VectorField(
                FieldPath.parse(path),
                options.integer("dimensions", 1, Vectors.MAX_DIMENSIONS),
                options.similarity("COS", "IP", "L2"),
                links,
                buildWidth);
        return new VectorOptions(List.of(field), List.of(ID.toString()));
    }

    private static VectorOptions ofAtlas(@Nullable BsonValue spec) {
        Settings index = Settings.of("a search index", spec, "type", "definition");
        List<VectorField> fields = new ArrayList<>();
        List<FieldPath> filtered = new ArrayList<>(List.of(ID));
        if (index.choice("type", "vectorSearch", "search").equals("vectorSearch")) {
            Settings definition = Settings.of("the definition of a vector index", index.value("definition"), "fields");
            for (BsonValue given :
                    Operands.array(definition.value("fields"), ErrorCode.BAD_VALUE, "'fields' of a vector index")) {
                Settings field = Settings.of(
                        "a field of a vector index",
                        given,
                        "type",
                        "path",
                        "numDimensions",
                        "similarity",
                        "quantization",
                        "hnswOptions");
                FieldPath path = FieldPath.parse(field.string("path"));
                if (field.choice("type", "vector", "filter").equals("vector")) {
                    fields.add(atlasField(path, field, "numDimensions"));
                } else {
                    filtered.add(path);
                }
            }
        } else if (index.document("definition").get("mappings") instanceof BsonDocument mappings) {
            addMappings("", mappings, fields, filtered);
        }
        if (fields.isEmpty()) {
            throw index.string("type").equals("search")
                    ? fullText()
                    : ErrorCode.BAD_VALUE.error("A vector index needs a field of the type 'vector'");
        }
        return new VectorOptions(List.copyOf(fields), PathSet.of(filtered).fields());
    }

    /** Atlas's earlier form, in which vectors are fields of a full-text index. */
    private static void addMappings(
            String parent, BsonDocument mappings, List<VectorField> fields, List<FieldPath> filtered) {
        BsonDocument named = Operands.document(
                mappings.get("fields", RawDocument.EMPTY), ErrorCode.BAD_VALUE, "'fields' of a mapping");
        named.forEach((name, types) -> {
            FieldPath path = FieldPath.parse(parent + name);
            for (BsonValue each : types instanceof BsonArray several ? several : List.of(types)) {
                BsonDocument mapping = Operands.document(each, ErrorCode.BAD_VALUE, "The mapping of '" + path + "'");
                String type = Operands.string(mapping.get("type"), ErrorCode.BAD_VALUE, "The type of '" + path + "'");
                if (type.equals("knnVector")) {
                    fields.add(atlasField(
                            path,
                            Settings.of("a knnVector", mapping, "type", "dimensions", "similarity"),
                            "dimensions"));
                } else if (type.equals("document")) {
                    addMappings(path + ".", mapping, fields, filtered);
                } else if (FILTER_MAPPINGS.contains(type)) {
                    filtered.add(path);
                } else {
                    throw fullText();
                }
            }
        });
    }

    private static VectorField atlasField(FieldPath path, Settings field, String dimensions) {
        if (field.has("quantization")) {
            field.choice("quantization", "none", "scalar", "binary");
        }
        Settings graph = Settings.of("hnswOptions", field.document("hnswOptions"), "maxEdges", "numEdgeCandidates");
        int links = graph.integer("maxEdges", 2, MAX_LINKS, USUAL_LINKS);
        return new VectorField(
                path,
                field.integer(dimensions, 1, Vectors.MAX_DIMENSIONS),
                field.similarity("cosine", "dotProduct", "euclidean"),
                links,
                graph.integer("numEdgeCandidates", 2 * links, MAX_BUILD_WIDTH, Math.max(2 * links, USUAL_BUILD_WIDTH)));
    }

    private static OstracaException fullText() {
        return ErrorCode.NOT_IMPLEMENTED.error(
                "Only vector search indexes are supported: give the type 'vectorSearch', or for text create a 'text' index");
    }

    /** The fields that are kept beside a document's vectors, as BSON. */
    public byte[] excerptOf(RawDocument document) {
        return document.excerpt(filtered);
    }

    /** Changes whenever one of a document's vectors does, or a field that is kept beside them. */
    public long fingerprintOf(RawDocument document) {
        HashStream64 hash = Hashing.xxh3_64().hashStream();
        hash.putBytes(excerptOf(document));
        for (VectorField field : fields) {
            BsonDocument parent = field.path().size() == 1
                    ? document
                    : field.path().slice(0, field.path().size() - 1).get(document) instanceof BsonDocument inner
                            ? inner
                            : RawDocument.EMPTY;
            hash.putBytes(RawDocument.of(parent)
                    .excerpt(List.of(field.path().part(field.path().size() - 1))));
        }
        return hash.getAsLong();
    }
}
