// What the page says as processes fail. It needs "scripts/cluster up --nodes 3 --shards 2 --data FOLDER", and kills two of its nodes.
const assert = require("node:assert/strict");
const {readFileSync} = require("node:fs");

module.exports = async ({open, connect, folder}) => {
  const signal = (name, kind) => process.kill(Number(readFileSync(`${folder}/${name}.pid`, "utf8")), kind);
  await connect().db("shop").collection("orders").insertOne({});
  const {page, shows, text} = await open();
  await shows("#status", "Healthy");

  signal("router-1", "SIGSTOP");
  await shows("#status", /^The router has not answered since \d/).finally(() => signal("router-1", "SIGCONT"));
  await shows("#status", "Healthy");

  // A selection stays, and holds nothing back.
  await page.locator("#nodes .name", {hasText: "node-2"}).evaluate(name => getSelection().selectAllChildren(name));
  signal("node-2", "SIGKILL");
  await shows("#nodes tr", /node-2.*down/);
  assert.equal(await page.evaluate(() => getSelection().toString()), "node-2");
  await shows("#warnings", "node-2 is down");
  await shows("#warnings .warning", /(?=.*the catalog)(?=.*shard-1)(?=.*shard-2).* have 2 of 3 replicas. One more loss stops them/);
  await shows("#status", "Degraded");

  await page.locator("#warnings .name", {hasText: "node-2"}).evaluate(name => getSelection().selectAllChildren(name));
  signal("node-3", "SIGKILL");
  await shows("#status", "Cannot serve");
  await shows("#warnings", "node-3 is down");
  assert.equal(await page.evaluate(() => getSelection().toString()), "node-2");
  await shows("#warnings", "have 1 of 3 replicas. It takes 2 to serve");
  assert.equal(await page.locator("#nodes .bad").count(), 2);
  assert.match(await text("#totals"), /\?documents/);
  const metrics = await (await page.request.get(new URL("metrics", page.url()).href)).text();
  assert.deepEqual([...metrics.matchAll(/^ostraca_node_up\{node="(.*)"} (\d)/gm)].map(found => found.slice(1).join()), ["node-1,1", "node-2,0", "node-3,0"]);
};
