// What the two views show. It needs "ostraca up --shards 4", with no data.
const assert = require("node:assert/strict");

const name = "<img src=x onerror=alert(1)>";
const field = "<i>k";
const key = "</code><script>alert(2)</script>&amp;";
const range = length => Array.from({length}, (_, i) => i);

async function sharded(client, collection, by) {
  await client.db("admin").command({shardCollection: `shop.${collection}`, key: {[by]: "hashed"}});
  return client.db("shop").collection(collection);
}

/** Repeats the action while the checks run. */
async function during(action, checks) {
  let going = true;
  const loop = (async () => {
    while (going) await action();
  })();
  await checks().finally(() => {
    going = false;
  });
  await loop;
}

async function anEmptyCluster({page, shows}, port) {
  await shows("#status", "Healthy");
  assert.deepEqual(await page.locator(".run").allTextContents(), ["shard-1", "shard-2", "shard-3", "shard-4"]);
  assert.equal(await page.locator("#nodes .replica.leader").count(), 5);
  await shows("#collections .paste", `mongosh 'mongodb://127.0.0.1:${port}/'`);
  await shows("#collections .paste", "insertOne");
}

async function hotKeys({page, shows, text}, client) {
  const long = "k".repeat(1900);
  const once = await sharded(client, "a_collection_with_a_long_name", "k");
  await once.insertOne({k: long});
  await shows("#collections tr", "a_collection_with_a_long_name");
  await shows("#totals", "1documents");
  assert.equal(await text("#keys"), "No key stands out");
  await Promise.all(range(300).map(() => once.findOne({k: long})));
  await shows("#keys code", /kkk…$/);
  await shows("#warnings .warning", "kkk… is hot");
  assert.ok((await text("#keys") + await text("#warnings")).length < 500);

  // Users' text is shown as it is.
  const collection = await sharded(client, name, field);
  await collection.insertMany(range(1000).map(i => ({[field]: i < 600 ? key : i})), {ordered: false});
  await Promise.all(range(300).map(() => collection.findOne({[field]: key})));
  await shows("#keys code", `{"${field}": "${key}"}`);
  await shows("#warnings .warning", `${key}"} is hot`);
  await page.locator("#collections tr", {hasText: name}).filter({hasText: field}).filter({hasText: "1,000"}).waitFor();
}

async function manyCollections({page, shows}, client) {
  await Promise.all(range(200).map(i => client.db("many").collection(`c${i}`).insertOne({filler: "x".repeat(3000)})));
  const smallest = await sharded(client, "smallest", "k");
  await smallest.insertOne({_id: 1, k: 1});
  await during(() => smallest.findOne({k: 1}), async () => {
    await shows("#warnings .warning", 'shop.smallest The key {"k": 1} is hot');
    await page.locator("#collections tr", {hasText: "shop.smallest"}).locator('td[data-label="Ops/s"]', {hasText: /\d\d/}).waitFor();
    const metrics = await (await page.request.get(new URL("metrics", page.url()).href)).text();
    assert.match(metrics, /ostraca_collection_operations_per_second\{collection="shop.smallest"} [1-9]/);
  });
  await shows("#range", "1–20 of 203");
  await page.getByLabel("Next page").click();
  await shows("#range", "21–40 of 203");
  await page.getByLabel("Search the collections").fill("MANY.c19");
  await shows("#range", "1–11 of 11");
  assert.equal(await page.locator("#collections tr", {hasText: "many.c19"}).count(), 11);
  await page.getByLabel("Search the collections").fill("");
  await shows("#range", "1–20 of 203");
}

async function queries({page, shows}, client, meanwhile) {
  const collection = client.db("shop").collection(name);
  await collection.createIndex({never: 1});
  await collection.findOne({"<b>mail": "private"});
  const session = client.startSession();
  session.startTransaction();
  await collection.updateOne({[field]: 700}, {$set: {n: 1}}, {session});
  const blocked = collection.updateOne({[field]: 700}, {$set: {n: 2}});
  await page.getByRole("link", {name: "Queries"}).click();
  await shows("#operations tr", "Waits for a lock held by the transaction of till");
  await page.locator("#operations tr", {hasText: "An idle transaction"}).locator(".paste", {hasText: session.id.id.toUUID().toString()}).waitFor();
  await shows("#latency tr", /^find\d/);
  await page.locator("#shapes tr", {hasText: '{"<b>mail": {"$eq": "?string"}}'}).filter({hasText: "COLLSCAN"}).filter({hasText: "1,000"}).waitFor();
  await shows("#advice .paste", `getCollection("${name}").createIndex({"<b>mail": 1})`);
  await shows("#advice .paste", 'hideIndex("never_1")');
  await page.locator('#charts svg[aria-label="Commands/s"] path[d^="M"]').waitFor();
  await shows("#charts .chart", /^Median time.*peak ≤ \d/);
  await meanwhile();
  await session.abortTransaction();
  await blocked;
  await page.getByRole("link", {name: "Cluster"}).click();
}

async function onAPhone(open) {
  const {page, shows} = await open({viewport: {width: 375, height: 700}});
  await page.getByLabel("Search the collections").fill("shop");
  await shows("#range", "of 3");
  const lines = made => made.getBoundingClientRect().height / Number.parseFloat(getComputedStyle(made).lineHeight);
  assert.ok(await page.locator("#collections div.name", {hasText: "shop.a_collection_with_a_long_name"}).evaluate(lines) < 2.5);
  const tooWide = () => [document.documentElement, ...document.querySelectorAll("section")].filter(made => made.scrollWidth > made.clientWidth).map(made => made.innerText);
  assert.deepEqual(await page.evaluate(tooWide), []);
  await page.getByRole("link", {name: "Queries"}).click();
  await shows("#operations tr", "Waits for a lock");
  assert.deepEqual(await page.evaluate(tooWide), []);
  await page.close();
}

/** A reshard of so little data is over at once, so these jobs are added to the router's answer. */
async function jobs({page, shows}) {
  await page.route("**/overview.json*", async route => {
    const json = await (await route.fetch()).json();
    json.shards[1].answers = false;
    json.jobs.push({desc: "resharding", ns: name, key: {k: 1}, phase: "flip", documentsCopied: 250, approxDocumentsToCopy: 1000});
    json.jobs.push({desc: "range move", ns: "shop.ranged", fromShard: "shard-1", toShard: "shard-3", phase: "scan"});
    await route.fulfill({json});
  });
  await shows("#status", "Degraded");
  await shows("#warnings .warning", "shard-2 does not answer");
  await shows("#totals", "3 of 4shards≥");
  await shows("#jobs .job", /by \{"k":1}switching over250 of about 1,000/);
  await shows("#jobs .job", "range move shop.ranged, shard-1 → shard-3");

  await page.route("**/overview.json*", route => route.abort());
  await shows("#status", "Out of date since");
  await shows("#collections", name);
}

module.exports = async ({open, connect, port}) => {
  const client = connect();
  const view = await open();
  await anEmptyCluster(view, port);
  await hotKeys(view, client);
  await manyCollections(view, client);
  await queries(view, client, () => onAPhone(open));
  await jobs(view);
  assert.equal(await view.page.locator("main img, main script, main i, #shapes b, #advice b").count(), 0);
  const other = await open();
  other.page.removeAllListeners("console");
  await assert.rejects(other.page.evaluate(() => (document.body.innerHTML = "<b>markup</b>")), /TrustedHTML/);
};
