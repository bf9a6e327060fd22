// The server gives counts since its start. Rates and latencies come from the differences between samples.

const samplesKept = 60;
const tileMilliseconds = 10000;
const tableMilliseconds = 60000;
const watchers = new Set(["/", "/healthz", "/readyz", "/metrics", "/v1/status", "/v1/cluster"]);
const atStart = { uptime_ms: 0, routes: [], reads: { cache: 0, one_replica: 0, regular: 0 } };
let samples = [];

// Assumes that a bucket's requests are spread evenly over it, as Prometheus does.
function quantile(share, counts, bounds) {
  let rank = share * sum(counts);
  for (const [i, count] of counts.entries()) {
    const lower = bounds[i - 1] ?? 0;
    if (count > 0 && rank <= count) return lower + ((bounds[i] ?? lower) - lower) * (rank / count);
    rank -= count;
  }
  return NaN;
}

// What the routes that pass `wanted` did between two samples.
function traffic(before, after, wanted = (route) => !watchers.has(route.route)) {
  const change = (count) => sum(after.routes.filter(wanted).map(count)) - sum(before.routes.filter(wanted).map(count));
  const answered = (digit) =>
    change((route) => sum(Object.entries(route.statuses).map(([status, n]) => (status[0] === digit ? n : 0))));
  const bounds = after.latency_bounds;
  const counts = [...bounds, Infinity].map((_, i) => change((route) => route.latency[i]));
  const reads = (kind) => after.reads[kind] - before.reads[kind];
  const uncached = reads("one_replica") + reads("regular");
  return {
    requests: sum(counts),
    rate: (1000 * sum(counts)) / (after.uptime_ms - before.uptime_ms),
    median: quantile(0.5, counts, bounds),
    p99: quantile(0.99, counts, bounds),
    refused: answered("4"),
    failed: answered("5"),
    failedShare: answered("5") / sum(counts),
    oneHop: reads("one_replica") / uncached,
    cached: reads("cache") / (reads("cache") + uncached),
  };
}

// The oldest sample within that time of the last, and not the last itself.
function sampleWithin(milliseconds) {
  const earliest = samples.at(-1).uptime_ms - milliseconds;
  return samples.slice(0, -1).find((sample) => sample.uptime_ms >= earliest) ?? samples.at(-2) ?? atStart;
}

function showTile(tile, [figure, unit], note, history) {
  $(`${tile} .figure`).replaceChildren(figure, html("small", {}, unit));
  $(`${tile} .note`).textContent = note;
  if (history.length < 2) return $(`${tile} .spark`).replaceChildren();
  const values = history.map((value) => value || 0);
  const top = Math.max(...values) || 1;
  const line = values.map((value, i) => point((100 * i) / (values.length - 1), 38 - (34 * value) / top)).join("L");
  fill($(`${tile} .spark`), { viewBox: "0 0 100 44", preserveAspectRatio: "none" }, []).replaceChildren(
    svg("path", { class: "band", d: `M0,44L${line}V44Z` }), svg("path", { class: "line", d: `M${line}` }));
}

function showTiles(status) {
  const now = traffic(sampleWithin(tileMilliseconds), status);
  const whole = traffic(atStart, status);
  const steps = samples.slice(1).map((sample, i) => traffic(samples[i], sample));
  const history = (key) => steps.map((step) => step[key]);
  const idle = now.requests === 0;
  showTile("#rate", [number(+now.rate.toFixed(2)), "per second"], `${number(whole.requests)} since start`, history("rate"));
  showTile("#latency", duration(now.median), idle ? "no requests" : `99% within ${duration(now.p99).join(" ")}`,
           history("median"));
  showTile("#errors", percent(now.failedShare), `${number(whole.failed)} since start`, history("failedShare"));
  showTile("#reads", percent(now.oneHop),
           Number.isNaN(now.cached) ? "no reads of content" : `cache hits ${Math.round(100 * now.cached)}%`,
           history("oneHop"));
  $("#errors").classList.toggle("failing", now.failed > 0);
}

function showRoutes(status) {
  const before = sampleWithin(tableMilliseconds);
  const rows = status.routes.map(({ method, route, latency }) => ({
    method, route, total: sum(latency),
    ...traffic(before, status, (other) => other.method === method && other.route === route),
  }));
  // By the count since the start, which keeps rows from jumping about.
  rows.sort((a, b) => b.total - a.total);
  const roomy = { class: "roomy" };
  $("#routes").replaceChildren(...rows.map((row) => html("tr", {},
    html("td", {}, html("span", { class: "method" }, row.method), html("code", {}, row.route)),
    html("td", {}, number(+row.rate.toFixed(2))),
    html("td", roomy, duration(row.median).join(" ")),
    html("td", {}, duration(row.p99).join(" ")),
    html("td", { class: row.refused ? "roomy" : "roomy muted" }, number(row.refused)),
    html("td", { class: row.failed ? "bad" : "muted" }, number(row.failed)),
    html("td", roomy, number(row.total)))));
}

function showTraffic(status) {
  const restarted = status.uptime_ms < samples.at(-1)?.uptime_ms;
  samples = [...(restarted ? [] : samples), status].slice(-samplesKept);
  showTiles(status);
  showRoutes(status);
}
