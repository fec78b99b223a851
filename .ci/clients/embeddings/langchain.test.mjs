// LangChain's vector store, with an embedding that needs no model.
import assert from "node:assert/strict";
import {after, test} from "node:test";
import {MongoDBAtlasVectorSearch} from "@langchain/mongodb";
import {MongoClient} from "mongodb";

const DIMENSIONS = 26;
const client = new MongoClient(process.env.OSTRACA_URI);
const notes = client.db("langchain").collection("notes");

/** Counts the words by their initials. */
function embed(text) {
  const vector = new Array(DIMENSIONS).fill(0);
  for (const word of text.split(" ")) vector[word.charCodeAt(0) % DIMENSIONS]++;
  return vector;
}

after(() => client.db("langchain").dropDatabase().finally(() => client.close()));

test("the store upserts, searches, filters and deletes", async () => {
  await client.db("admin").command({shardCollection: "langchain.notes", key: {_id: "hashed"}});
  await notes.createSearchIndex({name: "default", type: "vectorSearch", definition: {fields: [
    {type: "vector", path: "embedding", numDimensions: DIMENSIONS, similarity: "cosine"}, {type: "filter", path: "kind"},
  ]}});
  assert.equal((await notes.listSearchIndexes("default").next()).status, "READY");

  const embeddings = {embedQuery: async text => embed(text), embedDocuments: async texts => texts.map(embed)};
  const store = new MongoDBAtlasVectorSearch(embeddings, {collection: notes});
  const note = (pageContent, kind) => ({pageContent, metadata: {kind}});
  const texts = found => found.map(document => document.pageContent);
  await store.addDocuments([note("red apple", "fruit"), note("moss", "plant"), note("grey slate", "stone")], {ids: ["a", "b", "c"]});
  await store.addDocuments([note("red brick wall", "stone")], {ids: ["b"]});

  const [[best, score]] = await store.similaritySearchWithScore("red apple", 1);
  assert.deepEqual([best.pageContent, best.metadata, score], ["red apple", {_id: "a", kind: "fruit"}, 1]);
  assert.deepEqual(texts(await store.similaritySearch("red apple", 2, {preFilter: {kind: "stone"}})), ["red brick wall", "grey slate"]);
  assert.equal(texts(await store.maxMarginalRelevanceSearch("red apple", {k: 2, fetchK: 3}))[0], "red apple");

  await store.delete({ids: ["a"]});
  assert.deepEqual(texts(await store.similaritySearch("red apple", 1)), ["red brick wall"]);
});
