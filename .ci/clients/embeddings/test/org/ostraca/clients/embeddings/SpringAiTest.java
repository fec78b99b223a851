package org.ostraca.clients.embeddings;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.ai.document.Document;
import org.springframework.ai.embedding.Embedding;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.embedding.EmbeddingRequest;
import org.springframework.ai.embedding.EmbeddingResponse;
import org.springframework.ai.vectorstore.SearchRequest;
import org.springframework.ai.vectorstore.mongodb.atlas.MongoDBAtlasVectorStore;
import org.springframework.data.mongodb.core.MongoTemplate;

class SpringAiTest {
    @AutoClose
    private final MongoClient client = Words.connect("springai");

    private static final class WordModel implements EmbeddingModel {
        @Override
        public EmbeddingResponse call(EmbeddingRequest request) {
            List<String> texts = request.getInstructions();
            return new EmbeddingResponse(IntStream.range(0, texts.size())
                    .mapToObj(i -> new Embedding(Words.embed(texts.get(i)), i))
                    .toList());
        }

        @Override
        public float[] embed(Document document) {
            return Words.embed(String.valueOf(document.getText()));
        }
    }

    /** It creates its index at every start. */
    private MongoDBAtlasVectorStore start() throws Exception {
        MongoDBAtlasVectorStore store = MongoDBAtlasVectorStore.builder(
                        new MongoTemplate(client, "springai"), new WordModel())
                .collectionName("notes")
                .metadataFieldsToFilter(List.of("kind"))
                .initializeSchema(true)
                .build();
        store.afterPropertiesSet();
        return store;
    }

    private static List<String> ids(MongoDBAtlasVectorStore store, SearchRequest.Builder request) {
        return store.similaritySearch(request.query("red apple").topK(2).build()).stream()
                .map(Document::getId)
                .toList();
    }

    @Test
    void theStoreSearchesAndFiltersAfterASecondStart() throws Exception {
        start().add(List.of(
                new Document("a", "red apple", Map.of("kind", "fruit")),
                new Document("b", "red brick wall", Map.of("kind", "stone")),
                new Document("c", "grey slate", Map.of("kind", "stone"))));
        MongoDBAtlasVectorStore store = start();

        assertThat(ids(store, SearchRequest.builder())).containsExactly("a", "b");
        assertThat(ids(store, SearchRequest.builder().similarityThreshold(0.9))).containsExactly("a");
        assertThat(ids(store, SearchRequest.builder().filterExpression("kind == 'stone'")))
                .containsExactly("b", "c");

        store.delete(List.of("a"));
        assertThat(ids(store, SearchRequest.builder())).containsExactly("b", "c");
    }
}
