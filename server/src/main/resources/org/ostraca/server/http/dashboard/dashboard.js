// Keeps the page up to date, and says so when it is not.
import {charts} from "./charts.js";
import * as cluster from "./cluster.js";
import {count, moment, patch} from "./elements.js";
import * as queries from "./queries.js";

const REFRESH_MILLIS = 2000;
const HISTORY_MILLIS = 5000;
const PROBE_PATIENCE_MILLIS = 3000;

/** A router waits for its shards and the catalog for several seconds before it answers without them. */
const PATIENCE_MILLIS = 20000;

const place = id => document.getElementById(id);
const showsQueries = () => location.hash === "#queries";
const state = {verdict: "Connecting", heard: Date.now(), silent: false, drawn: Date.now(), page: 0};

/** Why each of the page's sources could not be read. */
const failures = new Map();

function request(path, patience) {
  // Relative to an address without the login that it may have been opened with, which fetch() refuses.
  return fetch(new URL(path, location.origin + location.pathname), {signal: AbortSignal.timeout(patience)});
}

function showStatus() {
  const [failure] = failures.values();
  place("status").textContent = state.silent ? `The router has not answered since ${moment(state.heard)}`
    : failure ? `Out of date since ${moment(state.drawn)}: ${failure}` : state.verdict;
  place("status").classList.toggle("bad", place("status").textContent !== "Healthy");
  document.body.classList.toggle("stale", state.silent || failures.size > 0);
}

function fill(cards, data) {
  for (const [id, draw] of Object.entries(cards)) patch(place(id), draw(data));
}

/** Reads the path again and again, and at once when what it returns is called. With no path there is nothing to read. */
function follow(path, draw, pauseMillis) {
  let turn = 0;
  async function refresh() {
    const own = ++turn;
    let [data, failure] = [];
    if (!document.hidden && path()) {
      try {
        const response = await request(path(), PATIENCE_MILLIS);
        [data, failure] = response.ok ? [await response.json()] : [null, await response.text()];
      } catch {
        failure = "the router sent no figures";
      }
    }
    if (own !== turn) return;
    setTimeout(() => own === turn && refresh(), pauseMillis);
    if (failure) failures.set(draw, failure);
    else failures.delete(draw);
    if (data) draw(data);
    if (data && failures.size === 0) state.drawn = Date.now();
    showStatus();
  }
  refresh();
  return refresh;
}

function drawOverview(overview) {
  fill({totals: cluster.totals, ...cluster.cards}, overview);
  const {page, rows, found, open} = overview.paging;
  state.page = page;
  state.verdict = cluster.verdict(overview);
  place("paging").hidden = open <= rows && !place("search").value;
  place("range").textContent = found ? `${count(page * rows + 1)}–${count(Math.min(found, (page + 1) * rows))} of ${count(found)}` : "";
  place("previous").disabled = page === 0;
  place("next").disabled = (page + 1) * rows >= found;
  place("user").textContent = overview.user == null ? "" : `Logged in as ${overview.user}`;
  document.querySelector("h1").title = overview.version;
}

const refreshOverview = follow(() => `overview.json?${new URLSearchParams({search: place("search").value, page: state.page})}`, drawOverview, REFRESH_MILLIS);
const refreshQueries = follow(() => showsQueries() && "queries.json", data => fill(queries.cards, data), REFRESH_MILLIS);
follow(() => "history.json", data => fill({charts}, data), HISTORY_MILLIS);

function turnTo(page) {
  state.page = Math.max(0, page);
  refreshOverview();
}

function showView() {
  place("cluster-view").hidden = showsQueries();
  place("queries-view").hidden = !showsQueries();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = (link.hash === "#queries") === showsQueries() ? "page" : null;
}

place("search").addEventListener("input", () => turnTo(0));
place("previous").addEventListener("click", () => turnTo(state.page - 1));
place("next").addEventListener("click", () => turnTo(state.page + 1));
addEventListener("hashchange", () => {
  showView();
  refreshQueries();
});
showView();

// The probe asks nothing of the cluster, so it tells a silent router from one that waits for its shards.
for (;;) {
  state.silent = await request("healthz", PROBE_PATIENCE_MILLIS).then(() => false, () => true);
  if (!state.silent) state.heard = Date.now();
  showStatus();
  await new Promise(resolve => setTimeout(resolve, REFRESH_MILLIS));
}
