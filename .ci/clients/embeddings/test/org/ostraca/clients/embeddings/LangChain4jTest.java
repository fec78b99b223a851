package org.ostraca.clients.embeddings;

import static dev.langchain4j.store.embedding.filter.MetadataFilterBuilder.metadataKey;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.model.Filters;
import dev.langchain4j.data.document.Metadata;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.store.embedding.EmbeddingMatch;
import dev.langchain4j.store.embedding.EmbeddingSearchRequest;
import dev.langchain4j.store.embedding.mongodb.IndexMapping;
import dev.langchain4j.store.embedding.mongodb.MongoDbEmbeddingStore;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LangChain4jTest {
    @AutoClose
    private final MongoClient client = Words.connect("langchain4j");

    private MongoDbEmbeddingStore.Builder store() {
        return MongoDbEmbeddingStore.builder()
                .fromClient(client)
                .databaseName("langchain4j")
                .collectionName("notes")
                .indexName("notes")
                .indexMapping(new IndexMapping(Words.DIMENSIONS, Set.of("kind")))
                .createIndex(true);
    }

    private static String add(MongoDbEmbeddingStore store, String text, String kind) {
        return store.add(Embedding.from(Words.embed(text)), TextSegment.from(text, Metadata.from("kind", kind)));
    }

    private static EmbeddingSearchRequest.EmbeddingSearchRequestBuilder near(String text) {
        return EmbeddingSearchRequest.builder()
                .queryEmbedding(Embedding.from(Words.embed(text)))
                .maxResults(2);
    }

    private static List<String> texts(
            MongoDbEmbeddingStore store, EmbeddingSearchRequest.EmbeddingSearchRequestBuilder request) {
        return store.search(request.build()).matches().stream()
                .map(match -> match.embedded().text())
                .toList();
    }

    @Test
    void theAtlasStoreMakesItsIndexAndSearchesWhatItHasJustWritten() {
        MongoDbEmbeddingStore store = store().build();
        String first = add(store, "red apple", "fruit");
        add(store, "red brick wall", "stone");
        add(store, "grey slate", "stone");

        assertThat(texts(store, near("red apple"))).containsExactly("red apple", "red brick wall");
        assertThat(store.search(near("red apple").minScore(0.9).build()).matches())
                .extracting(EmbeddingMatch::score)
                .containsExactly(1.0);
        assertThat(texts(store, near("red apple").filter(metadataKey("kind").isEqualTo("stone"))))
                .startsWith("red brick wall");
        assertThat(texts(store().filter(Filters.eq("metadata.kind", "stone")).build(), near("red apple")))
                .containsExactly("red brick wall", "grey slate");

        store.remove(first);
        assertThat(texts(store, near("red apple"))).containsExactly("red brick wall", "grey slate");
    }
}
