package org.ostraca.query.stage;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.vector.VectorQuery;

/** A step of a pipeline. */
public sealed interface Stage {

    <R> R accept(Visitor<R> visitor);

    /** Turns each document into exactly one, whatever the others are. */
    sealed interface Mapping extends Stage {}

    /** The mappings that an update may use. */
    sealed interface Reshaping extends Mapping {}

    /** Adds a field with documents of another collection. */
    sealed interface Join extends Mapping {
        String as();
    }

    /** Makes its own documents, and comes first. */
    sealed interface Source extends Stage {}

    /** Writes the documents, and comes last. */
    sealed interface Sink extends Stage {}

    /** A stage that sums documents up runs whole, or in two halves on the shards and the router. */
    enum Phase {
        COMPLETE,
        PARTIAL,
        MERGE
    }

    /** One output of a {@link Facet}. */
    record Branch(String name, List<Stage> pipeline) {}

    /** {@code inferred} says that what follows from it has been said earlier in the pipeline. */
    record Match(BsonDocument filter, boolean inferred) implements Stage {
        public Match(BsonDocument filter) {
            this(filter, false);
        }

        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.match(this);
        }
    }

    /** {@code $project}, {@code $addFields}, {@code $set} or {@code $unset}. */
    record Project(String operator, BsonValue spec) implements Reshaping {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.project(this);
        }
    }

    record ReplaceRoot(BsonValue expression) implements Reshaping {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.replaceRoot(this);
        }
    }

    record Redact(BsonValue expression) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.redact(this);
        }
    }

    record Unwind(String path, boolean preserve, @Nullable String indexPath) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.unwind(this);
        }
    }

    /** Only so many of its results are read, or with zero any number. */
    record Sort(BsonDocument order, long limit) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.sort(this);
        }
    }

    /** {@code $skip}, {@code $limit} or both. A count of zero is none. */
    record Limit(long skip, long count) implements Stage {
        /** How many documents it reads, or zero if it reads all. */
        public long end() {
            return count == 0 || skip + count < 0 ? 0 : skip + count;
        }

        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.limit(this);
        }
    }

    /** A partial one gives each document a key, by which those of several shards merge into a fair sample. */
    record Sample(long size, boolean partial) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.sample(this);
        }
    }

    record Group(BsonValue spec, Phase phase) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.group(this);
        }
    }

    record BucketAuto(BsonValue spec) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.bucketAuto(this);
        }
    }

    record SetWindowFields(BsonValue spec) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.setWindowFields(this);
        }
    }

    record Densify(BsonValue spec) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.densify(this);
        }
    }

    record Lookup(
            @Nullable Foreign from,
            @Nullable String localField,
            @Nullable String foreignField,
            BsonDocument let,
            List<Stage> pipeline,
            String as)
            implements Join {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.lookup(this);
        }
    }

    record GraphLookup(BsonValue spec, String as) implements Join {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.graphLookup(this);
        }
    }

    /** Only so many of its results are read, or with zero any number. */
    record UnionWith(@Nullable Foreign from, List<Stage> pipeline, long limit) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.unionWith(this);
        }
    }

    record Facet(List<Branch> branches) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.facet(this);
        }
    }

    /** Its search becomes the filter of the scan, and {@link Distances} is left. */
    record GeoNear(BsonValue spec) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.geoNear(this);
        }
    }

    /** It comes first, and becomes the scan. */
    record VectorSearch(VectorQuery query, BsonDocument filter) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.vectorSearch(this);
        }
    }

    /** One input of a {@link RankFusion}: a pipeline on the same collection, which gives documents as they are. */
    record Ranking(String name, BsonDouble weight, List<Stage> pipeline) {}

    record RankFusion(List<Ranking> rankings, boolean details) implements Source {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.rankFusion(this);
        }
    }

    /** Records what a {@link GeoNear} found. */
    record Distances(BsonValue spec) implements Mapping {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.distances(this);
        }
    }

    record Documents(BsonValue expression) implements Source {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.documents(this);
        }
    }

    /** A stage that describes the server, such as {@code $collStats}. */
    record Report(String name, BsonValue spec) implements Source {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.report(this);
        }
    }

    record Out(Foreign target, @Nullable BsonDocument timeSeries) implements Sink {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.out(this);
        }
    }

    record Merge(BsonValue spec) implements Sink {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.merge(this);
        }
    }

    record DropMetadata() implements Mapping {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.dropMetadata(this);
        }
    }

    /** Drops the top-level fields that have none of these paths, since nothing later reads them. */
    record KeepFields(List<String> paths) implements Mapping {
        public static KeepFields of(PathSet read) {
            return new KeepFields(
                    read.paths().stream().map(FieldPath::toString).sorted().toList());
        }

        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.keepFields(this);
        }
    }

    /** The projection of a find on a view, which may refer to its filter and sort. */
    record FindProjection(
            BsonDocument filter,
            @Nullable BsonDocument sort,
            @Nullable BsonDocument projection,
            boolean keysOnly) implements Mapping {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.findProjection(this);
        }
    }

    /** The result of the command {@code count}. The skip and the limit apply to the total. */
    record Count(Phase phase, long skip, long limit) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.count(this);
        }
    }

    /** The results of the command {@code distinct}. */
    record Distinct(String path, Phase phase) implements Stage {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.distinct(this);
        }
    }

    /** Has a method for each stage, so that the compiler finds all who must handle a new one. */
    interface Visitor<R> {
        R match(Match stage);

        R project(Project stage);

        R replaceRoot(ReplaceRoot stage);

        R redact(Redact stage);

        R unwind(Unwind stage);

        R sort(Sort stage);

        R limit(Limit stage);

        R sample(Sample stage);

        R group(Group stage);

        R bucketAuto(BucketAuto stage);

        R setWindowFields(SetWindowFields stage);

        R densify(Densify stage);

        R lookup(Lookup stage);

        R graphLookup(GraphLookup stage);

        R unionWith(UnionWith stage);

        R facet(Facet stage);

        R geoNear(GeoNear stage);

        R distances(Distances stage);

        R vectorSearch(VectorSearch stage);

        R rankFusion(RankFusion stage);

        R documents(Documents stage);

        R report(Report stage);

        R out(Out stage);

        R merge(Merge stage);

        R dropMetadata(DropMetadata stage);

        R keepFields(KeepFields stage);

        R findProjection(FindProjection stage);

        R count(Count stage);

        R distinct(Distinct stage);
    }
}
