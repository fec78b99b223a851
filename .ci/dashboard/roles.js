// What a user of one database sees, of jobs that run and jobs that fail. It needs "ostraca up --auth", with no users.
const assert = require("node:assert/strict");

/** Starts a reshard that cannot pause writes, since an update goes on until it is killed. */
async function stalledReshard(root, database) {
  const admin = root.db("admin");
  const collection = root.db(database).collection("slow");
  await admin.command({shardCollection: `${database}.slow`, key: {_id: "hashed"}});
  await collection.insertOne({n: 50000, k: 1});
  const endless = {$expr: {$reduce: {input: {$range: [0, "$n"]}, initialValue: 0, in: {$size: {$range: [0, "$n"]}}}}};
  const update = assert.rejects(collection.updateMany(endless, {$set: {n: 0}}), {code: 11601});
  let running;
  while (!running) [running] = (await admin.command({currentOp: 1, ns: `${database}.slow`, docsExamined: 1})).inprog;
  const reshard = admin.command({reshardCollection: `${database}.slow`, key: {k: "hashed"}});
  return () => Promise.all([admin.command({killOp: 1, op: running.opid}), update, reshard]);
}

module.exports = async ({open, connect}) => {
  await connect().db("admin").command({createUser: "root", pwd: "p", roles: ["root"]});
  const root = connect("root:p@");
  const admin = root.db("admin");
  const privileges = [{resource: {cluster: true}, actions: ["listShards", "inprog"]}, {resource: {db: "mine", collection: ""}, actions: ["collStats"]}];
  await admin.command({createRole: "watcher", privileges, roles: []});
  await admin.command({createUser: "ada", pwd: "p", roles: ["watcher"]});
  for (const database of ["mine", "theirs"]) {
    await admin.command({shardCollection: `${database}.lists`, key: {_id: "hashed"}});
    await root.db(database).collection("lists").insertOne({_id: "private", k: ["private"]});
    await root.db(database).collection("lists").findOne({k: 1});
    await assert.rejects(admin.command({reshardCollection: `${database}.lists`, key: {k: "hashed"}}));
  }
  const all = await open({httpCredentials: {username: "root", password: "p"}});
  const limited = await open({httpCredentials: {username: "ada", password: "p"}});
  await all.shows("#jobs .failure", /resharding theirs.lists by \{"k":"hashed"}failed at .*array/);

  const release = await stalledReshard(root, "theirs");
  await all.shows("#jobs .job", 'resharding theirs.slow by {"k":"hashed"}pausing writes');
  await limited.page.reload();
  await limited.shows("#user", "Logged in as ada");
  await limited.shows("#jobs .failure", "resharding mine.lists");
  await limited.shows("#collections", "2 more are closed to you");
  await limited.page.getByRole("link", {name: "Queries"}).click();
  await limited.shows("#shapes", "mine.lists");
  assert.doesNotMatch(await limited.page.locator("body").textContent(), /theirs|private/);
  await release();
};
