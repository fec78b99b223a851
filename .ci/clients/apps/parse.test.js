// Parse Server, which builds some indexes only when an error has the words that it looks for.
const assert = require("node:assert/strict");
const {after, before, test} = require("node:test");
const {MongoClient} = require("mongodb");
const {ParseServer} = require("parse-server");

const master = {useMasterKey: true};
let server;
let Parse;

before(async () => {
  server = await ParseServer.startApp({
    appId: "test",
    masterKey: "master",
    maintenanceKey: "maintenance",
    databaseURI: `${process.env.OSTRACA_URI}/parse?authSource=admin`,
    host: "127.0.0.1",
    port: 0,
    mountPath: "/parse",
    serverURL: "http://127.0.0.1/parse",
    verifyServerUrl: false,
    directAccess: false,
    allowClientClassCreation: true,
    logsFolder: null,
    silent: true,
  });
  Parse = global.Parse;
  Parse.serverURL = `http://127.0.0.1:${server.server.address().port}/parse`;
});

after(async () => {
  await server.handleShutdown();
  const client = await MongoClient.connect(process.env.OSTRACA_URI);
  await client.db("parse").dropDatabase();
  await client.close();
});

const save = (kind, fields) => new Parse.Object(kind).save(fields, master);
const names = async (query) => (await query.find(master)).map((found) => found.get("name"));

test("users sign up once, and log in", async () => {
  await Parse.User.signUp("ada", "secret", {email: "ada@example.com"});
  await assert.rejects(Parse.User.signUp("ADA", "other", {}), {code: Parse.Error.USERNAME_TAKEN});
  assert.ok((await Parse.User.logIn("ada", "secret")).getSessionToken());
});

test("a search by distance gets the index that it lacks", async () => {
  await save("Place", {name: "far", at: new Parse.GeoPoint(40, 23)});
  await save("Place", {name: "near", at: new Parse.GeoPoint(38, 23)});
  const client = await MongoClient.connect(process.env.OSTRACA_URI);
  await client.db("parse").collection("Place").dropIndexes().finally(() => client.close());
  assert.deepEqual(await names(new Parse.Query("Place").near("at", new Parse.GeoPoint(37, 23))), ["near", "far"]);
});

test("relations, counters, text search and aggregates work", async () => {
  const books = [await save("Book", {name: "clay pots", pages: 10}), await save("Book", {name: "old coins", pages: 30})];
  const shelf = await save("Shelf", {});
  shelf.relation("books").add(books[1]);
  await shelf.save(null, master);
  assert.deepEqual(await names(shelf.relation("books").query()), ["old coins"]);
  await books[0].increment("pages", 5).save(null, master);
  assert.deepEqual(await names(new Parse.Query("Book").fullText("name", "pot")), ["clay pots"]);
  const [total] = await new Parse.Query("Book").aggregate([{$group: {_id: null, pages: {$sum: "$pages"}}}], master);
  assert.equal(total.pages, 45);
});
