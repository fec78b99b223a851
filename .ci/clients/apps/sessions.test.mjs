// The session store of Express.
import assert from "node:assert/strict";
import {test} from "node:test";
import {promisify} from "node:util";
import MongoStore from "connect-mongo";

test("sessions are kept until they expire", async (context) => {
  const store = MongoStore.create({mongoUrl: process.env.OSTRACA_URI, dbName: "sessions"});
  const call = (method, ...parameters) => promisify(store[method]).call(store, ...parameters);
  context.after(() => call("clear").finally(() => store.close()));
  const cookie = (seconds) => ({expires: new Date(Date.now() + seconds * 1000)});

  await call("set", "live", {cookie: cookie(60), basket: [1, 2]});
  await call("set", "old", {cookie: cookie(-60)});
  await call("touch", "live", {cookie: cookie(120)});
  assert.deepEqual((await call("get", "live")).basket, [1, 2]);
  assert.equal(await call("get", "old"), null);
  assert.equal((await call("all")).length, 1);
  const indexes = await (await store.collectionP).indexes();
  assert.equal(indexes[1].expireAfterSeconds, 0);
  await call("destroy", "live");
  assert.equal(await call("get", "live"), null);
});
