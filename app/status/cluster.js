// The ring of each data centre, and the background jobs.

const nodeTones = { up: "good", silent: "warn", unresponsive: "bad", down: "bad" };
const nodeColours = 6;

function coloured(element, index) {
  element.style.color = `var(--node-${index % nodeColours})`;
  return element;
}

// A node's arc is its share of the data centre's replicas.
function ringOf(dc, nodes) {
  const shares = nodes.map((node) => node.ownership || Number.EPSILON);
  const gap = nodes.length > 1 ? Math.min(1.2, 20 / nodes.length) : 0;
  const length = (part) => (100 * sum(part)) / sum(shares);
  const arcs = nodes.map((node, i) => coloured(svg("circle", {
    class: nodeTones[node.state] === "bad" ? "down" : "",
    r: 44, pathLength: 100, transform: "rotate(-90)",
    "stroke-dasharray": `${Math.max(length([shares[i]]) - gap, 0)} 100`,
    "stroke-dashoffset": -length(shares.slice(0, i)) - gap / 2,
  }, svg("title", {}, node.address)), i));
  return svg("svg", { viewBox: "-50 -50 100 100", role: "img" }, ...arcs,
             svg("text", { class: "count", y: 2 }, `${dc.up} / ${dc.nodes}`),
             svg("text", { class: "label", y: 14 }, `up in ${dc.name}`));
}

function nodeTable(nodes) {
  const roomy = { class: "roomy" };
  const latency = (node, kind) => duration(node.latency_ms[kind] / 1000 || NaN).join(" ");
  return html("table", {},
    html("tr", {}, html("th", {}, "Node"), html("th", roomy, "Rack"), html("th", roomy, "Holds"),
         html("th", {}, "Read"), html("th", roomy, "Write"), html("th", {}, "State")),
    ...nodes.map((node, i) => html("tr", {},
      html("td", { title: `Cassandra ${node.version}` }, coloured(html("span", { class: "swatch" }), i), node.address),
      html("td", roomy, node.rack),
      html("td", roomy, `${Math.round(100 * node.ownership)}%`),
      html("td", {}, latency(node, "read")),
      html("td", roomy, latency(node, "write")),
      html("td", {}, html("span", { class: `state ${nodeTones[node.state]}` }, node.state)))));
}

function showRing(cluster) {
  $("#cluster").textContent = cluster.name;
  const centres = cluster.data_centres.map((dc) => {
    const nodes = cluster.nodes.filter((node) => node.dc === dc.name);
    return html("div", { class: "centre" }, ringOf(dc, nodes), nodeTable(nodes));
  });
  $("#ring").replaceChildren(...(centres.length ? centres : [html("p", { class: "note" }, "No node is known yet.")]));
}

const figureNames = {
  gc_runs_total: "runs",
  gc_chunks_removed_total: "chunks removed",
  index_sweeps_total: "runs",
  index_cleared_total: "deleted keys cleared",
  series_points_sealed_total: "points sealed",
  series_unsealed_points: "waiting",
};

function jobItem({ name, step, figures }) {
  const counts = Object.entries(figureNames).filter(([key]) => key in figures)
    .map(([key, words]) => `${words} ${number(figures[key])}`);
  // Sealing has no steps: it is at work for as long as points wait.
  const working = step || figures.series_unsealed_points > 0;
  return html("li", {},
    html("h3", {}, name),
    html("span", { class: working ? "state good" : "state" }, working ? "running" : "idle"),
    html("p", { class: "note" }, [...(step ? [step.name] : []), ...counts].join(" · ")),
    ...(step?.total ? [html("progress", { value: step.done, max: step.total })] : []));
}

function showJobs(jobs) {
  const none = html("li", { class: "note" }, "Jobs start once the keyspace is open.");
  $("#jobs").replaceChildren(...(jobs.length ? jobs.map(jobItem) : [none]));
}
