// Choosing a series, and fetching its points.

const mostListed = 1000;
let seriesAwaitCassandra = false;
let lastQuery = 0;

// As in Prometheus: a name or key with unusual characters is in quotes.
function selectorOf({ name, labels }) {
  const word = (text) => (/^[\w.:-]+$/.test(text) ? text : JSON.stringify(text));
  const pairs = Object.entries(labels).map(([key, value]) => `${word(key)}=${JSON.stringify(value)}`);
  return word(name) + (pairs.length ? `{${pairs.join(", ")}}` : "");
}

function parseSelector(text) {
  const words = text.match(/"(?:[^"\\]|\\.)*"|[^\s{}=,"]+/g) ?? [];
  const [name, ...rest] = words.map((word) => (word[0] === '"' ? JSON.parse(word) : word));
  if (!name || rest.length % 2) throw new Error('name a series, such as cpu or cpu{host="a"}');
  return { name, labels: rest.flatMap((key, i) => (i % 2 ? [] : [[key, rest[i + 1]]])) };
}

function showCaption(text) {
  $("#caption").textContent = text[0].toUpperCase() + text.slice(1);
}

async function listSeries() {
  seriesAwaitCassandra = false;
  try {
    const known = [];
    for (let page = { next: "" }, pages = 0; page.next !== null && known.length < mostListed && pages < 20; ++pages) {
      page = await get("v1/series", { limit: mostListed, ...(page.next && { cursor: page.next }) });
      known.push(...page.items.map(selectorOf));
    }
    $("#known").replaceChildren(...known.sort().map((value) => html("option", { value })));
    $("#selector").value ||= known[0] ?? "";
    if ($("#selector").value) chartSeries();
    else showCaption("There are no series yet.");
  } catch (error) {
    seriesAwaitCassandra = error.status === 503;
    showCaption(error.message);
  }
}

async function chartSeries() {
  const query = ++lastQuery;
  try {
    const { name, labels } = parseSelector($("#selector").value);
    const range = $("#query").elements.range.value;
    const answer = await get(`v1/series/${encodeURIComponent(name)}`, [
      ...labels.map(([key, value]) => [`label.${key}`, value]),
      ...(range ? [["from", `now-${range}`], ["to", "now"]] : []),
    ]);
    if (query !== lastQuery) return;
    // Labels select every series that has them. The one with the fewest others is the closest.
    const [series] = answer.series.sort((a, b) => Object.keys(a.labels).length - Object.keys(b.labels).length);
    if (!series) throw new Error("no series matches.");
    if (!showChart(series.points)) throw new Error("the series has no finite values in this range.");
    const kind = answer.resolution === "raw" ? "raw points" : `${answer.resolution} averages with their min–max band`;
    const others = answer.series.length > 1 ? `, one of ${answer.series.length} that match` : "";
    $("#caption").textContent = `${selectorOf(series)}${others}: ${kind}, in UTC`;
  } catch (error) {
    if (query !== lastQuery) return;
    showChart([]);
    showCaption(error.message);
  }
}

$("#query").addEventListener("change", chartSeries);
$("#query").addEventListener("submit", (event) => {
  event.preventDefault();
  chartSeries();
});
