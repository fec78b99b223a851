// node --test limit.js: the Node.js driver against the router in OSTRACA_URI, which has --max-connections 8.
const assert = require("node:assert/strict");
const {test} = require("node:test");
const {MongoClient} = require("mongodb");

test("connections past the limit leave the pool as it is", async (t) => {
  const client = new MongoClient(process.env.OSTRACA_URI, {maxPoolSize: 20});
  t.after(() => client.close());
  const events = [];
  client.on("connectionPoolCleared", () => events.push("cleared"));
  client.on("connectionClosed", ({reason}) => events.push(reason));
  const admin = client.db("admin");
  const {topologyVersion} = await admin.command({hello: 1}, {promoteLongs: false});

  await Promise.allSettled(Array.from({length: 20}, () => admin.command({hello: 1, topologyVersion, maxAwaitTimeMS: 1000})));
  await admin.command({ping: 1});
  assert.deepEqual([...new Set(events)], ["error"]);
});
