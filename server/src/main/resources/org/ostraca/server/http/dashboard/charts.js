// The last hour as small charts, from history.json.
import {count, duration, element, faint, line, moment, within} from "./elements.js";

const HEIGHT = 40;

/** A young router's few slots would be a sliver of an hour. */
const LEAST_SLOTS = 30;

const rate = value => count(Number(value.toPrecision(3)));
const CHARTS = [
  ["Commands/s", "commands", rate],
  ["Median time", "p50", within],
  ["99th percentile", "p99", within],
  ["Errors/s", "errors", rate],
  ["Lock waits/s", "lockWaitMicros", duration],
];

function shape(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  made.append(...children);
  return made;
}

export function charts({slots, slotMillis, now, points}) {
  const span = Math.min(slots, Math.max(LEAST_SLOTS, now - (points[0]?.slot ?? now)));
  const first = now - span;
  const drawn = CHARTS.map(([title, field, format]) => {
    const known = points.filter(point => point.slot >= first && point[field] != null);
    const peak = Math.max(0, ...known.map(point => point[field]));
    const latest = points.at(-1)?.[field];
    const columns = known.filter(point => point[field] > 0)
      .map(point => `M${point.slot - first} ${HEIGHT}h1v${-Math.max(1, (HEIGHT * point[field]) / peak).toFixed(1)}h-1z`);
    return element("div.chart",
      line(faint(title), element("b", latest == null ? "–" : format(latest))),
      shape("svg", {viewBox: `0 0 ${span} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": title}, shape("path", {d: columns.join("")})),
      faint(known.length ? `peak ${format(peak)}` : "nothing yet"));
  });
  return [element("div.charts", drawn), element("p.faint", `From ${moment(first * slotMillis)} to now, in steps of ${slotMillis / 1000} s`)];
}
