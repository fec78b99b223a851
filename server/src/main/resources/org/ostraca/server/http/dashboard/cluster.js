// The Cluster view, from overview.json.
import {bar, bytes, coloured, count, element, faint, line, listed, moment, most, orElse, pasted, percent, styled, sum, table, width} from "./elements.js";

const BUCKETS = 65536;
const PHASES = {
  prepare: "getting ready",
  scan: "reading the documents",
  follow: "catching up with new writes",
  fence: "pausing writes",
  drain: "copying the last writes",
  flip: "switching over",
  cleanup: "deleting the old copy",
};

/** A sum that leaves a shard out is a lower bound, and one of no shard is unknown. */
export function totals({shards}) {
  const answering = shards.filter(shard => shard.answers).length;
  const known = figure => (answering === 0 ? "?" : answering < shards.length ? `≥ ${figure}` : figure);
  const figures = {
    shards: answering < shards.length ? `${answering} of ${shards.length}` : count(shards.length),
    documents: known(count(sum(shards, "documents"))),
    stored: known(bytes(sum(shards, "bytes"))),
    "ops/s": known(count(sum(shards, "opsPerSecond"))),
  };
  return Object.entries(figures).map(([name, value]) => element("span", element("b", value), faint(name)));
}

function buckets({buckets, shards, jobs}) {
  const runs = buckets.map(({from, to, shard}) => {
    const answers = shards.some(other => other.name === shard && other.answers);
    const run = element(answers ? "div.run" : "div.run.silent", to - from > BUCKETS / 16 && shard);
    return coloured(shard, styled(run, {width: width((to - from) / BUCKETS)}, `${shard}: buckets ${from} to ${to - 1}`));
  });
  const moves = jobs.filter(job => job.buckets).map(job => coloured(job.toShard, styled(
    element("div.moving"),
    {left: width(job.firstBucket / BUCKETS), width: width(job.buckets / BUCKETS)},
    `Moving to ${job.toShard}`)));
  return [element("div.map", runs, moves)];
}

function shards({shards, nodes}) {
  return shards.map(shard => {
    const leader = nodes.find(node => node.leads.includes(shard.name));
    const notes = [shard.draining && "draining", shard.answers && leader && `led by ${leader.name}`];
    const figures = !shard.answers ? [element("p.bad", "No answer")] : [
      line(faint(`${count(shard.documents)} documents`), bytes(shard.bytes)),
      bar(shard.bytes / most(shards, "bytes")),
      line(faint("heat"), `${count(shard.opsPerSecond)} ops/s`),
      bar(shard.opsPerSecond / most(shards, "opsPerSecond"), "div.bar.heat"),
    ];
    const heading = line([element("span.dot"), element("span.name", shard.name)], faint(notes.filter(Boolean).join(" · ")));
    return coloured(shard.name, element("div.shard", heading, figures));
  });
}

/** One sentence for all the groups that have as many replicas left. */
function missingReplicas(groups) {
  const alike = Map.groupBy(groups.filter(group => group.up < group.replicas), group => `${group.up} of ${group.replicas}`);
  return [...alike].map(([share, some]) => {
    const needed = Math.floor(some[0].replicas / 2) + 1;
    const spare = some[0].up - needed;
    const [has, it] = some.length > 1 ? ["have", "them"] : ["has", "it"];
    const outlook = spare < 0 ? `It takes ${needed} to serve: start the nodes that are down`
      : spare === 0 ? `One more loss stops ${it} until a node is back` : `${spare + 1} more losses would stop ${it}`;
    return [listed(some.map(group => (group.name === "config" ? "the catalog" : group.name))), `${has} ${share} replicas. ${outlook}`];
  });
}

/** Each is a subject and a sentence. */
function outages({catalogAnswers, shards, nodes, groups}) {
  const silent = shards.filter(shard => !shard.answers);
  return [
    ...(silent.length === shards.length
      ? [["The cluster", "cannot serve: no shard answers"]]
      : silent.map(shard => [shard.name, "does not answer. Its documents cannot be read or written, and the figures leave it out"])),
    ...(catalogAnswers ? [] : [["The catalog", "does not answer. Names are as last seen, and jobs are unknown"]]),
    ...nodes.filter(node => node.state === "down").map(node => [node.name, "is down"]),
    ...missingReplicas(groups),
    ...nodes.flatMap(node => node.troubles.map(({replica, reason}) => [node.name, `cannot fully serve ${replica}: ${reason}`])),
    ...nodes.filter(node => node.diskFull).map(node => [node.name, "is short of disk space"]),
  ];
}

export function verdict(overview) {
  return !overview.shards.some(shard => shard.answers) ? "Cannot serve" : outages(overview).length ? "Degraded" : "Healthy";
}

function warnings(overview) {
  const all = [
    ...outages(overview),
    ...overview.shards.filter(shard => shard.bytes > overview.maxShardBytes).map(shard => [shard.name, "is past maxShardBytes"]),
    ...overview.warnings.map(({ns, text}) => [ns, text]),
  ];
  return orElse(all.map(([subject, text]) => element("p.warning", element("span.name", subject), " ", element("span", text))), "None");
}

function jobTitle(job) {
  return [
    `${job.desc} `,
    element("span.name", job.ns ?? `${count(job.buckets)} buckets`),
    ...(job.key ? [" by ", element("code", JSON.stringify(job.key))] : []),
    job.fromShard && `, ${job.fromShard} → ${job.toShard}`,
  ];
}

function jobs({jobs, failures, catalogAnswers}) {
  const running = jobs.map(job => {
    const total = job.approxDocumentsToCopy;
    const left = job.remainingOperationTimeEstimatedSecs;
    return element("div.job",
      line(jobTitle(job), faint(PHASES[job.phase])),
      total && bar(job.documentsCopied / total),
      total && line(faint(`${count(job.documentsCopied)} of about ${count(total)} documents`), faint(left ? `${count(left)} s left` : "")));
  });
  const failed = failures.map(job => element("div.warning.failure",
    line(jobTitle(job), faint(`failed at ${moment(job.failedMillis)}, and was undone`)), element("span", job.error)));
  return [...orElse(running, catalogAnswers ? "None running" : "Unknown"), ...failed];
}

function spread(shards, field, format) {
  return element("div.spread", shards.filter(shard => shard[field] > 0).map(shard => coloured(shard.shard, styled(
    element("div"), {width: width(shard[field] / sum(shards, field))}, `${shard.shard}: ${format(shard[field])}`))));
}

function collectionNotes({complete, source, lagMillis, throughput, shards, largestKeyBytes}) {
  return [
    !complete && "some shards are missing",
    source && `global index of ${source}`,
    lagMillis != null && `${count(lagMillis)} ms behind`,
    throughput && `${count(throughput)} RU/s, busiest shard at ${percent(most(shards, "budgetUsed"))}`,
    largestKeyBytes && `largest key ${bytes(largestKeyBytes)}`,
  ].filter(Boolean).join(" · ");
}

function firstSteps({port, user}) {
  const login = user == null ? "" : `${encodeURIComponent(user).replaceAll("'", "%27")}@`;
  const uri = `mongodb://${login}${location.hostname}:${port}/${location.protocol === "https:" ? "?tls=true" : ""}`;
  return [
    element("p", "There are no collections yet. Connect with any MongoDB driver, or with the shell:"),
    pasted(`mongosh '${uri}'`),
    element("p", "Then shard a collection, and write to it:"),
    pasted('sh.shardCollection("test.orders", {customer: "hashed"})\ndb.orders.insertOne({customer: "ada", total: 42})'),
  ];
}

function collections(overview) {
  const {open, closed} = overview.paging;
  if (open + closed === 0) {
    return overview.catalogAnswers ? firstSteps(overview) : [element("p.faint", "Unknown")];
  }
  const rows = overview.collections.map(its => {
    const figure = (field, format) => (its.shards.length ? format(sum(its.shards, field)) : "?");
    return [
      [element("div.name", its.ns), element("div.name.faint", collectionNotes(its))],
      its.shardKey == null ? faint("unsharded") : element("code", its.shardKey),
      figure("documents", count),
      figure("bytes", bytes),
      spread(its.shards, "bytes", bytes),
      figure("opsPerSecond", count),
      spread(its.shards, "opsPerSecond", rate => `${count(rate)} ops/s`),
      percent(its.crossShardQueryShare),
    ];
  });
  const headings = ["Name", "Shard key", "#Documents", "#Size", "Data by shard", "#Ops/s", "Heat by shard", "#Cross-shard"];
  return [
    ...orElse(rows.length ? [table(headings, rows)] : [], open ? "No name has that in it" : "None that you may see"),
    ...(closed ? [element("p.faint", `${count(closed)} more ${closed > 1 ? "are" : "is"} closed to you`)] : []),
  ];
}

function keys({hotKeys}) {
  return orElse(hotKeys.map(hot => coloured(hot.shard, element("div.key",
    line([element("code", hot.key), " ", element("span.name.faint", hot.ns)], [faint(`${hot.shard} `), percent(hot.share)]),
    bar(hot.share)))), "No key stands out");
}

function nodes({nodes}) {
  const replica = (node, group) => {
    const role = node.leads.includes(group) ? "leader" : node.replicas.includes(group) ? "follower" : "arriving";
    return coloured(group, styled(element(`span.replica.${role}`, group), {}, role));
  };
  return [table(["Node", "Replicas", "#Free disk"], nodes.map(node => [
    [element("div.name", node.name), faint([node.zone, node.draining && "draining"].filter(Boolean).join(" · "))],
    [...new Set([...node.replicas, ...node.arriving])].map(group => replica(node, group)),
    node.state === "down" ? element("span.bad", "down") : node.freeDiskBytes == null ? "?" : bytes(node.freeDiskBytes),
  ]))];
}

/** By the id of the place that each fills. */
export const cards = {buckets, shards, warnings, jobs, collections, keys, nodes};
