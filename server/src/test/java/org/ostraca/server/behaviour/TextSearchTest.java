package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Text indexes, {@code $text} and metadata, on a collection that lies on three shards. */
class TextSearchTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static MongoCollection<Document> recipes;

    @BeforeAll
    static void load() {
        recipes = recipes();
    }

    private static MongoCollection<Document> recipes() {
        MongoCollection<Document> collection = CLUSTER.sharded("_id");
        collection.insertMany(docs("""
            [{_id: 1, title: 'Baked apples', steps: ['Core the apples', {note: 'unread'}], minutes: 40},
             {_id: 2, title: 'Crème brûlée', steps: 'Bake the cream slowly', minutes: 90},
             {_id: 3, title: 'Apple', steps: 'Wash it', minutes: 1},
             {_id: 4, title: 'Manzanas asadas', steps: 'Hornear las manzanas', language: 'spanish', minutes: 40},
             {_id: 5, title: 'Stir-fried rice', steps: 'Fry, then add one apple', minutes: 15},
             {_id: 6, minutes: 0}]
            """));
        collection.createIndex(doc("{title: 'text', steps: 'text'}"), new IndexOptions().weights(doc("{title: 10}")));
        return collection;
    }

    private static List<Integer> ids(MongoCollection<Document> collection, String filter) {
        return all(collection.find(doc(filter)).sort(doc("{_id: 1}")).map(found -> found.getInteger("_id")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        $search: 'baking'                            | [1, 2]
        $search: 'rice cream'                        | [2, 5]
        $search: 'the it'                            | []
        $search: 'unread'                            | []
        $search: 'apple -fried'                      | [1, 3]
        $search: 'stir-fried'                        | [5]
        $search: '"one apple" cream'                 | [5]
        $search: 'apple -"core the"'                 | [3, 5]
        $search: 'CREME'                             | [2]
        $search: 'creme', $diacriticSensitive: true  | []
        $search: 'Apple', $caseSensitive: true       | [3]
        $search: 'asado'                             | []
        $search: 'asado', $language: 'es'            | [4]
        """)
    void aSearchFinds(String search, String expected) {
        assertThat(ids(recipes, "{$text: {" + search + "}}")).hasToString(expected);
    }

    @Test
    void scoresOrderTheResultsOfAllShards() {
        List<Document> expected = docs("[{_id: 3, score: 10.0}, {_id: 1, score: 8.25}, {_id: 5, score: 0.625}]");
        Document score = doc("{score: {$meta: 'textScore'}}");
        assertThat(all(recipes.find(doc("{$text: {$search: 'apples'}}"))
                        .projection(doc("{_id: 1, score: {$meta: 'textScore'}}"))
                        .sort(score)))
                .isEqualTo(expected);
        assertThat(all(recipes.aggregate(docs("""
            [{$match: {$text: {$search: 'apples'}}}, {$replaceWith: {_id: '$_id'}}, {$sort: {score: {$meta: 'textScore'}}},
             {$project: {score: {$meta: 'textScore'}}}]
            """)))).isEqualTo(expected);
    }

    @Test
    void theScoreIsNoPartOfTheDocument() {
        assertThat(all(recipes.aggregate(docs("""
            [{$match: {$text: {$search: 'wash'}}}, {$sort: {score: {$meta: 'textScore'}}}, {$unset: ['title', 'steps']},
             {$match: {$jsonSchema: {maxProperties: 2}}}, {$set: {copy: '$$ROOT'}}]
            """))))
                .isEqualTo(docs("[{_id: 3, minutes: 1, copy: {_id: 3, minutes: 1}}]"));
        assertFails(40218, "$text", () -> recipes.find()
                .sort(doc("{score: {$meta: 'textScore'}}"))
                .first());
    }

    @Test
    void writesSearchAndKeepTheIndexCurrent() {
        MongoCollection<Document> changed = recipes();
        assertThat(changed.updateMany(doc("{$text: {$search: 'bake'}}"), doc("{$set: {title: 'Pears'}}"))
                        .getModifiedCount())
                .isEqualTo(2);
        assertThat(ids(changed, "{$text: {$search: 'pear'}}")).containsExactly(1, 2);
        assertThat(changed.deleteOne(doc("{$text: {$search: 'bake'}}")).getDeletedCount())
                .isEqualTo(1);
        assertThat(ids(changed, "{$text: {$search: 'pear'}}")).containsExactly(1);
        assertThatThrownBy(() -> changed.insertOne(doc("{language: 'elvish'}")))
                .hasMessageContaining("no language 'elvish'");
    }

    @Test
    void anOrderedIndexGivesItsKeys() {
        MongoCollection<Document> tagged = CLUSTER.sharded("_id");
        tagged.insertMany(docs("[{_id: 1, tags: ['a', 'x']}, {_id: 2, tags: ['y', 'b']}]"));
        tagged.createIndex(doc("{tags: 1}"));
        assertThat(all(tagged.find(doc("{tags: {$gt: 'm'}}"))
                        .sort(doc("{_id: -1}"))
                        .returnKey(true)))
                .isEqualTo(docs("[{tags: 'y'}, {tags: 'x'}]"));
        assertThat(all(tagged.find().showRecordId(true).map(found -> found.get("$recordId"))))
                .hasSize(2)
                .doesNotContainNull()
                .doesNotHaveDuplicates();
    }

    @Test
    void everyBranchOfAnOrNeedsAnIndex() {
        assertThat(ids(recipes, "{$or: [{$text: {$search: 'rice'}}, {_id: 6}]}"))
                .containsExactly(5, 6);
        assertFails(291, "$or", () -> ids(recipes, "{$or: [{$text: {$search: 'rice'}}, {minutes: 0}]}"));
    }

    @Test
    void aCompoundWildcardIndexNeedsItsPrefix() {
        MongoCollection<Document> notes = CLUSTER.sharded("owner");
        notes.insertMany(docs("[{_id: 1, owner: 1, a: {b: ['red kites']}}, {_id: 2, owner: 2, c: 'kite'}]"));
        assertFails(27, "text index", () -> ids(notes, "{$text: {$search: 'kite'}}"));
        notes.createIndex(doc("{owner: 1, '$**': 'text'}"));
        assertThat(ids(notes, "{owner: 1, $text: {$search: 'kite'}}")).containsExactly(1);
        assertFails(291, "equality", () -> ids(notes, "{$text: {$search: 'kite'}}"));
        assertFails(85, "one text index", () -> notes.createIndex(doc("{c: 'text'}")));
    }
}
