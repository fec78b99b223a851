package org.ostraca.execution.operator;

import com.dynatrace.hash4j.hashing.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.Metadata;

/** {@code $rankFusion}: a document's score is the sum, over the rankings that have it, of weight / (60 + rank). */
final class RankFusion implements DocumentStream {
    private static final int RANK_OFFSET = 60;
    private static final String KEY = "k";
    private static final String DOCUMENT = "d";
    private static final String RANKING = "i";
    private static final String RANK = "r";

    private final Stage.RankFusion stage;
    private final StageCompiler compiler;
    /** The places of each document follow each other. */
    private final DocumentStream places;

    private @Nullable BsonDocument nextPlace;

    private RankFusion(Stage.RankFusion stage, StageCompiler compiler) {
        this.stage = stage;
        this.compiler = compiler;
        Iterator<Integer> rankings = IntStream.range(0, stage.rankings().size()).iterator();
        places = new SortedStream(
                Streams.concat(() -> rankings.hasNext() ? placesIn(rankings.next()) : null),
                RankFusion::keyOf,
                0,
                compiler.context());
    }

    /** The best first, and among equals in the order of {@code _id}. */
    static DocumentStream of(Stage.RankFusion stage, StageCompiler compiler) {
        BsonDocument order = Doc.doc()
                .add("score", Doc.doc().add("$meta", "score"))
                .add("_id", 1)
                .build();
        return new SortedStream(
                new RankFusion(stage, compiler),
                SortOrder.parse(order, compiler.context())::key,
                0,
                compiler.context());
    }

    /** All rankings read one snapshot, so a document is known by its bytes: two logical shards may share an {@code _id}. */
    private DocumentStream placesIn(int ranking) {
        AtomicLong rank = new AtomicLong();
        return Streams.map(
                compiler.read(Foreign.OWN, stage.rankings().get(ranking).pipeline(), compiler.context()), found -> {
                    RawDocument document = RawDocument.of(found);
                    return Doc.doc()
                            .add(
                                    KEY,
                                    new BsonBinary(Hashing.xxh3_128()
                                            .hashBytesTo128Bits(document.toBytes())
                                            .toByteArray()))
                            .add(RANKING, ranking)
                            .add(RANK, rank.incrementAndGet())
                            .add(DOCUMENT, document)
                            .build();
                });
    }

    private static byte[] keyOf(BsonDocument place) {
        return place.getBinary(KEY).getData();
    }

    @Override
    public @Nullable BsonDocument next() {
        BsonDocument first = nextPlace != null ? nextPlace : places.next();
        if (first == null) {
            return null;
        }
        long[] ranks = new long[stage.rankings().size()];
        for (nextPlace = first;
                nextPlace != null && Arrays.equals(keyOf(nextPlace), keyOf(first));
                nextPlace = places.next()) {
            ranks[nextPlace.getInt32(RANKING).getValue()] =
                    nextPlace.getInt64(RANK).getValue();
        }
        double score = 0;
        for (int i = 0; i < ranks.length; i++) {
            score += ranks[i] == 0 ? 0 : stage.rankings().get(i).weight().getValue() / (RANK_OFFSET + ranks[i]);
        }
        BsonDocument scored = Metadata.SCORE.path().with(first.getDocument(DOCUMENT), new BsonDouble(score));
        return stage.details() ? Metadata.SCORE_DETAILS.path().with(scored, details(score, ranks)) : scored;
    }

    private BsonDocument details(double score, long[] ranks) {
        List<BsonDocument> details = new ArrayList<>();
        for (int i = 0; i < ranks.length; i++) {
            details.add(Doc.doc()
                    .add("inputPipelineName", stage.rankings().get(i).name())
                    .add("rank", ranks[i] == 0 ? new BsonString("NA") : Doc.count(ranks[i]))
                    .add("weight", stage.rankings().get(i).weight())
                    .build());
        }
        return Doc.doc()
                .add("value", score)
                .add(
                        "description",
                        "The sum of weight / (" + RANK_OFFSET + " + rank) over the pipelines that give the document")
                .addArray("details", details)
                .build();
    }

    @Override
    public void close() {
        places.close();
    }
}
