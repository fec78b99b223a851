// Draws overview.json. Strings enter the page only through append(), which makes them text.
const BUCKETS = 65536;
const REFRESH_MILLIS = 2000;
const PATIENCE_MILLIS = 30000;
const LISTED_KEYS = 5;
const LEAST_LISTED_SHARE = 0.01;
const COLOURS = ["#2a8c82", "#4a72c4", "#b9802a", "#8b5fbf", "#c2527c", "#5c8f3a", "#2f86ad", "#a3623f"];

/** element("div.a.b", ...children). Children that are false, null or undefined are left out. */
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.flat().filter(child => child !== false && child != null));
  return made;
}

function styled(made, style, title = "") {
  Object.assign(made.style, style);
  made.title = title;
  return made;
}

/** A shard keeps its colour, whichever others come and go. */
function coloured(shard, made) {
  const number = Number(shard.split("-")[1]);
  made.style.setProperty("--shard", number ? COLOURS[(number - 1) % COLOURS.length] : "#77726a");
  return made;
}

const count = number => number.toLocaleString("en");
const percent = share => `${Math.round(100 * share)}%`;
const width = share => `${100 * Math.min(1, share || 0)}%`;
const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);
const most = (items, field) => Math.max(0, ...items.map(item => item[field]));
const faint = text => element("span.faint", text);
const line = (left, right) => element("div.line", element("span", left), element("span", right));
const bar = (share, kind = "div.bar") => element(kind, styled(element("div"), {width: width(share)}));
const orElse = (children, text) => (children.length ? children : [element("p.faint", text)]);

function bytes(size) {
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${(size / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** A heading that starts with # is that of a column of numbers. */
function table(headings, rows) {
  const cell = (tag, content, i) => element(headings[i].startsWith("#") ? `${tag}.number` : tag, content);
  return element("table",
    element("tr", headings.map((heading, i) => cell("th", heading.replace("#", ""), i))),
    rows.map(row => element("tr", row.map((content, i) => cell("td", content, i)))));
}

function totals({shards}) {
  const figures = {
    shards: count(shards.length),
    documents: count(sum(shards, "documents")),
    stored: bytes(sum(shards, "bytes")),
    "ops/s": count(sum(shards, "opsPerSecond")),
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

/** Each is a subject and a sentence. */
function outages({catalogAnswers, shards, nodes}) {
  return [
    ...(catalogAnswers ? [] : [["The catalog", "does not answer. Nodes and names are as last seen, and jobs are unknown"]]),
    ...shards.filter(shard => !shard.answers).map(shard => [shard.name, "does not answer, so the figures leave it out"]),
    ...nodes.filter(node => node.state === "down").map(node => [node.name, "is down"]),
    ...nodes.flatMap(node => node.troubles.map(({replica, reason}) => [node.name, `cannot fully serve ${replica}: ${reason}`])),
    ...nodes.filter(node => node.diskFull).map(node => [node.name, "is short of disk space"]),
  ];
}

function warnings(overview) {
  const all = [
    ...outages(overview),
    ...overview.shards.filter(shard => shard.bytes > overview.maxShardBytes).map(shard => [shard.name, "is past maxShardBytes"]),
    ...overview.collections.flatMap(collection => collection.warnings.map(text => [collection.ns, text])),
  ];
  return orElse(all.map(([subject, text]) => element("p.warning", element("span.name", subject), element("span", text))), "None");
}

function jobs({jobs}) {
  return orElse(jobs.map(job => {
    const subject = job.ns ?? `${count(job.buckets)} buckets, ${job.fromShard} → ${job.toShard}`;
    const total = job.approxDocumentsToCopy;
    const left = job.remainingOperationTimeEstimatedSecs;
    return element("div.job",
      line([`${job.desc} `, element("span.name", subject)], faint(job.phase)),
      total && bar(job.documentsCopied / total),
      total && line(faint(`${count(job.documentsCopied)} of about ${count(total)} documents`), faint(left ? `${count(left)} s left` : "")));
  }), "None");
}

function spread(shards, field, format) {
  return element("div.spread", shards.filter(shard => shard[field] > 0).map(shard => coloured(shard.shard, styled(
    element("div"), {width: width(shard[field] / sum(shards, field))}, `${shard.shard}: ${format(shard[field])}`))));
}

function collectionNotes({complete, source, lagMillis, throughput, shards, largestKeys: [largest]}) {
  return [
    !complete && "some shards are missing",
    source && `global index of ${source}`,
    lagMillis != null && `${count(lagMillis)} ms behind`,
    throughput && `${count(throughput)} RU/s, busiest shard at ${percent(most(shards, "budgetUsed"))}`,
    largest && `largest key ${bytes(largest.bytes)}`,
  ].filter(Boolean).join(" · ");
}

function collections({collections, unlisted}) {
  const rows = collections.map(its => [
    [element("div.name", its.ns), element("div.name.faint", collectionNotes(its))],
    its.shardKey == null ? faint("unsharded") : element("code", its.shardKey),
    count(sum(its.shards, "documents")),
    bytes(sum(its.shards, "bytes")),
    spread(its.shards, "bytes", bytes),
    count(sum(its.shards, "opsPerSecond")),
    spread(its.shards, "opsPerSecond", rate => `${count(rate)} ops/s`),
    percent(its.crossShardQueryShare),
  ]);
  const headings = ["Name", "Shard key", "#Documents", "#Size", "Data by shard", "#Ops/s", "Heat by shard", "#Cross-shard"];
  return [
    ...orElse(rows.length ? [table(headings, rows)] : [], "None to show"),
    ...(unlisted ? [element("p.faint", `${count(unlisted)} more are too small to list, or closed to you`)] : []),
  ];
}

/** The keys that take the most operations, of all collections. */
function keys({collections}) {
  const hottest = collections
    .flatMap(its => its.hottestKeys.map(hot => ({...hot, ns: its.ns, rate: hot.share * sum(its.shards, "opsPerSecond")})))
    .filter(hot => hot.share >= LEAST_LISTED_SHARE)
    .sort((a, b) => b.rate - a.rate || b.share - a.share)
    .slice(0, LISTED_KEYS);
  return orElse(hottest.map(hot => coloured(hot.shard, element("div.key",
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
    node.state !== "down" ? bytes(node.freeDiskBytes) : element("span.bad", "down"),
  ]))];
}

function showStatus(text, good, stale) {
  const status = document.getElementById("status");
  status.textContent = text;
  status.classList.toggle("bad", !good);
  document.body.classList.toggle("stale", stale);
}

async function refresh() {
  // Relative to an address without the login that it may have been opened with, which fetch() refuses.
  const response = await fetch(new URL("overview.json", location.origin + location.pathname), {signal: AbortSignal.timeout(PATIENCE_MILLIS)});
  if (!response.ok) {
    throw new Error(await response.text());
  }
  const overview = await response.json();
  for (const [id, draw] of Object.entries({totals, buckets, shards, warnings, jobs, collections, keys, nodes})) {
    const place = document.getElementById(id);
    // Drawing again would undo a selection that is about to be copied.
    if (getSelection().isCollapsed || !place.contains(getSelection().anchorNode)) {
      place.replaceChildren(...draw(overview));
    }
  }
  const healthy = outages(overview).length === 0;
  showStatus(healthy ? "Healthy" : "Degraded", healthy, false);
  document.querySelector("h1").title = overview.version;
}

for (;;) {
  if (!document.hidden) {
    await refresh().catch(failure => showStatus(`Out of date: ${failure.message}`, false, true));
  }
  await new Promise(resolve => setTimeout(resolve, REFRESH_MILLIS));
}
