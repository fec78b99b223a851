// Agenda's workers take jobs with findAndModify, here from a collection that is sharded without their knowledge.
import assert from "node:assert/strict";
import {test} from "node:test";
import {MongoBackend} from "@agendajs/mongo-backend";
import {Agenda} from "agenda";
import {MongoClient} from "mongodb";

test("two workers run each job once", async (context) => {
  const client = await MongoClient.connect(process.env.OSTRACA_URI);
  const mongo = client.db("agenda");
  await mongo.admin().command({shardCollection: "agenda.agendaJobs", key: {_id: "hashed"}});
  const workers = [1, 2].map(() => new Agenda({backend: new MongoBackend({mongo}), processEvery: 100}));
  context.after(async () => {
    await Promise.all(workers.map((worker) => worker.stop()));
    await mongo.dropDatabase();
    await client.close();
  });

  const numbers = [...Array(20).keys()];
  const run = [];
  const done = new Promise((resolve) => {
    for (const worker of workers) {
      worker.define("count", async (job) => run.push(job.attrs.data.number));
      worker.on("complete:count", () => run.length >= numbers.length && resolve());
    }
  });
  await Promise.all(workers.map((worker) => worker.start()));
  await Promise.all(numbers.map((number) => workers[0].now("count", {number})));
  await done;
  assert.deepEqual(run.sort((one, other) => one - other), numbers);

  await workers[0].schedule("tomorrow", "remind", {});
  assert.equal(await workers[1].cancel({name: "remind"}), 1);
});
