// The Queries view, from queries.json.
import {count, duration, element, faint, listed, moment, orElse, pasted, table, within} from "./elements.js";

const WAITS = {lock: "a lock", memory: "memory", retry: "a shard that is busy or changing"};

const tableOr = (headings, rows, text) => orElse(rows.length ? [table(headings, rows)] : [], text);
const each = (total, runs) => count(Number((total / runs).toPrecision(3)));

function client({appName, user, client, router}) {
  return [appName, user && `user ${user}`, client, router && `on ${router}`].filter(Boolean).join(" · ") || "a router that is gone";
}

function operations({operations, silent}) {
  const rows = operations.map(its => [
    [
      element("div.name", its.ns),
      its.idle ? element("div.bad", "An idle transaction, which holds locks") : element("code", its.command),
      its.reason && element("div.bad.text", `Waits for ${WAITS[its.reason]}`, its.heldBy && ` held by the transaction of ${client(its.heldBy)}`),
    ],
    duration(its.micros),
    element("code", its.plan ?? ""),
    element("span.text", client(its)),
    pasted(its.kill),
  ]);
  return [
    ...(silent.length ? [element("p.warning", `No answer from ${listed(silent)}, whose clients are left out`)] : []),
    ...tableOr(["Operation", "#Time", "Plan", "Client", "To stop it"], rows, "None at this moment"),
  ];
}

function latency({latency}) {
  const rows = latency.map(its => [element("span.name", its.command), count(its.count), count(its.failed), duration(its.mean), within(its.p50), within(its.p99)]);
  return tableOr(["Command", "#Count", "#Failed", "#Mean", "#Median", "#99th"], rows, "No commands");
}

function shapes({shapes}) {
  const rows = shapes.map(its => [
    [element("div.name", its.ns, " ", faint(its.command)), element("code", its.shape)],
    element("code", its.plan),
    count(its.count),
    duration(its.micros),
    duration(its.micros / its.count),
    each(its.examined, its.count),
    each(its.returned, its.count),
  ]);
  return tableOr(["Shape", "Latest plan", "#Runs", "#Total time", "#Each takes", "#Examines", "#Returns"], rows, "No queries yet");
}

function advice({advice}) {
  if (!advice) {
    return [element("p.faint", "Unknown, since the catalog does not answer")];
  }
  const item = (ns, text, command) => element("div.advice", element("p.text", element("span.name", ns), " ", text), pasted(command));
  return orElse([
    ...advice.missing.map(index => item(index.ns,
      `lacks an index: ${count(index.execCount)} ${index.execCount > 1 ? "queries" : "query"} examined ${count(index.examined)} documents and needed ${count(index.needed)}`, index.command)),
    ...(advice.unused ?? []).map(index => item(index.ns, `has an index that nothing has read since ${moment(index.since.$date)}`, index.command)),
  ], "No index is missing, and none is known to be unused");
}

/** By the id of the place that each fills. */
export const cards = {operations, latency, shapes, advice};
