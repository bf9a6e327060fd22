// The scripts of this folder are joined into one module.

const $ = (selector) => document.querySelector(selector);

// Children are nodes or text, so no name can become markup. The page's policy forbids the other ways.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function number(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  const notation = size >= 1e15 || (size > 0 && size < 1e-4) ? "scientific" : size >= 1e5 ? "compact" : "standard";
  const precision = notation === "standard" && size >= 10 ** digits ? { maximumFractionDigits: 0 }
                                                                    : { maximumSignificantDigits: digits };
  return value.toLocaleString("en", { notation, ...precision });
}

// Each gives a figure and its unit.
function duration(seconds) {
  if (!Number.isFinite(seconds)) return ["–", ""];
  if (seconds < 1e-3) return [number(seconds * 1e6, 2), "µs"];
  return seconds < 1 ? [number(seconds * 1e3, 2), "ms"] : [number(seconds, 2), "s"];
}
const percent = (share) => (Number.isFinite(share) ? [String(+(share * 100).toFixed(2)), "%"] : ["–", ""]);

const point = (x, y) => `${x.toFixed(1)},${y.toFixed(1)}`;

class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.status = problem.status;
  }
}

// Paths are relative, so that the page works under a proxy's prefix.
async function get(path, parameters = {}) {
  const token = sessionStorage.getItem("token");
  const reply = await fetch(`${path}?${new URLSearchParams(parameters)}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    signal: AbortSignal.timeout(15000),
  });
  const body = await reply.json();
  if (!reply.ok) throw new Refusal(body);
  return body;
}
