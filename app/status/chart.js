// A series as a line of averages within a band from minimum to maximum.

const chartHeight = 240;
const margin = { top: 8, right: 4, bottom: 22 };
let charted = [];

// Joins neighbours until there are at most `most`, and loses no extreme.
function thinned(windows, most) {
  if (windows.length <= most) return windows;
  const start = windows[0].time;
  const length = (windows.at(-1).time - start + 1) / most;
  const joined = [];
  for (const { time, min, max, avg, count } of windows) {
    const column = Math.floor((time - start) / length);
    if (joined.at(-1)?.column !== column) joined.push({ column, time, min, max, avg: 0, count: 0 });
    const last = joined.at(-1);
    last.count += count ?? 1;
    const weight = (count ?? 1) / last.count;
    last.avg = last.avg * (1 - weight) + avg * weight;
    last.min = Math.min(last.min, min);
    last.max = Math.max(last.max, max);
  }
  return joined;
}

// No line is drawn across a pause of more than four usual steps.
function unbrokenRuns(windows) {
  const steps = windows.slice(1).map((each, i) => each.time - windows[i].time);
  const usual = steps.toSorted((a, b) => a - b)[steps.length >> 1];
  const runs = [];
  windows.forEach((each, i) => (steps[i - 1] <= 4 * usual ? runs.at(-1).push(each) : runs.push([each])));
  return runs;
}

// The multiples of `step` from the one at or below `low` to the one at or above `high`.
function multiples(low, high, step) {
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function valueTicks(low, high) {
  const rough = high / 4 - low / 4 || Math.abs(low) / 4 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => power * factor >= rough);
  const [from, to] = low === high ? [low - step, high + step] : [low, high];
  const ticks = Number.isFinite(to / step - from / step) ? multiples(from, to, step) : [];
  // At the ends of what a double holds, there are no round numbers.
  return ticks.length > 1 && ticks.every(Number.isFinite) ? ticks : [low, high];
}

function timeTicks(start, end, most) {
  const [minute, hour, day] = [6e4, 36e5, 864e5];
  const rough = (end - start) / most;
  const steps = [1e3, 1e4, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day];
  const step = steps.find((length) => length >= rough) ?? Math.ceil(rough / day) * day;
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23", ...(step < minute && { second: "2-digit" }) };
  const date = step < 45 * day ? { month: "short", day: "numeric" } : { month: "short", year: "numeric" };
  return multiples(start, end, step).filter((time) => time >= start && time <= end).map((time) =>
    [time, new Date(time).toLocaleString("en", { timeZone: "UTC", ...(time % day ? clock : date) })]);
}

function drawChart() {
  const chart = $("#chart");
  chart.replaceChildren();
  chart.onpointermove = chart.onpointerdown = chart.onpointerleave = null;
  $("#readout").textContent = "";
  const width = chart.clientWidth;
  if (!charted.length || !width) return;

  const windows = thinned(charted, Math.floor(width / 3));
  const ticks = valueTicks(Math.min(...windows.map((each) => each.min)), Math.max(...windows.map((each) => each.max)));
  const [low, high, start, end] = [ticks[0], ticks.at(-1), windows[0].time, windows.at(-1).time];
  const digits = [3, 6, 10].find((n) => new Set(ticks.map((tick) => number(tick, n))).size === ticks.length) ?? 15;
  const left = 14 + 7 * Math.max(...ticks.map((tick) => number(tick, digits).length));
  const bottom = chartHeight - margin.bottom;
  const x = (time) => left + (width - left - margin.right) * (end > start ? (time - start) / (end - start) : 0.5);
  const y = (value) => bottom - (bottom - margin.top) * ((value / 2 - low / 2) / (high / 2 - low / 2) || 0);
  const trace = (run, key) => run.map((each) => point(x(each.time), y(each[key]))).join("L");

  for (const tick of ticks) {
    chart.append(svg("line", { x1: left, x2: width, y1: y(tick), y2: y(tick) }),
                 svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, number(tick, digits)));
  }
  for (const [time, label] of timeTicks(start, end, width / 90)) {
    if (x(time) < width - 24) chart.append(svg("text", { x: x(time), y: chartHeight - 4, "text-anchor": "middle" }, label));
  }
  for (const run of unbrokenRuns(windows)) {
    chart.append(svg("path", { class: "band", d: `M${trace(run, "max")}L${trace(run.toReversed(), "min")}Z` }),
                 svg("path", { class: "line", d: `M${trace(run, "avg")}` }));
    if (run.length === 1) chart.append(svg("circle", { cx: x(run[0].time), cy: y(run[0].avg), r: 2 }));
  }

  const cursor = chart.appendChild(svg("g", {}));
  chart.onpointermove = chart.onpointerdown = (event) => {
    const distance = (each) => Math.abs(x(each.time) - event.clientX + chart.getBoundingClientRect().left);
    const { time, min, max, avg } = windows.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    cursor.replaceChildren(svg("line", { class: "cursor", x1: x(time), x2: x(time), y1: margin.top, y2: bottom }),
                           svg("circle", { cx: x(time), cy: y(avg), r: 3.5 }));
    const spread = min < max ? ` (${number(min, digits + 1)} to ${number(max, digits + 1)})` : "";
    const moment = new Date(time).toISOString().slice(0, 19).replace("T", " ");
    $("#readout").textContent = `${moment} · ${number(avg, digits + 1)}${spread}`;
  };
  chart.onpointerleave = () => cursor.replaceChildren();
}

// Takes raw or rolled-up points, and tells whether any can be drawn.
function showChart(points) {
  charted = points
    .map((each) => (Array.isArray(each) ? { time: each[0], min: each[1], max: each[1], avg: each[1] } : each))
    .filter(({ min, max, avg }) => [min, max, avg].every(Number.isFinite));
  drawChart();
  return charted.length > 0;
}

addEventListener("resize", drawChart);
