// Polls /v1/status, and asks for a token when that is refused.

const pollMilliseconds = 2000;
let nextPoll;

function showState(text, tone, trouble = null) {
  $("#state").textContent = text;
  $("#state").className = `state ${tone}`;
  $("#trouble").textContent = trouble;
  $("#trouble").hidden = !trouble;
}

function uptime(milliseconds) {
  const [unit, length] = [["d", 864e5], ["h", 36e5], ["min", 6e4]].find(([, one]) => milliseconds >= 2 * one) ?? ["s", 1e3];
  return `${Math.floor(milliseconds / length)} ${unit}`;
}

function showStatus(status) {
  const opening = $("main").hidden || $("main").classList.contains("stale");
  $("main").hidden = false;
  $("main").classList.remove("stale");
  $("#login").hidden = true;
  $("#forget").hidden = !sessionStorage.getItem("token");
  $("#about").textContent = `keyspace ${status.keyspace} · version ${status.version} · up ${uptime(status.uptime_ms)}`;
  if (status.trouble) showState("Not ready", "bad", `Waiting for Cassandra: ${status.trouble}`);
  else if (status.cluster.data_centres.some((dc) => dc.up < dc.nodes)) showState("Degraded", "warn");
  else showState("Ready", "good");

  showTraffic(status);
  showRing(status.cluster);
  showJobs(status.jobs);
  if (opening || seriesAwaitCassandra) listSeries();
}

function askForToken(refusal) {
  $("#refusal").textContent = sessionStorage.getItem("token") ? `Refused: ${refusal.message}.` : "";
  sessionStorage.removeItem("token");
  $("main").hidden = $("#forget").hidden = true;
  $("#login").hidden = false;
  $("#token").focus();
  showState("Locked", "");
}

async function poll() {
  try {
    if (!document.hidden) showStatus(await get("v1/status"));
  } catch (error) {
    if (error.status === 401 || error.status === 403) return askForToken(error);
    $("main").classList.add("stale");
    showState("Unreachable", "bad", `The server does not answer: ${error.message}`);
  }
  clearTimeout(nextPoll);
  nextPoll = setTimeout(poll, pollMilliseconds);
}

$("#login").addEventListener("submit", (event) => {
  event.preventDefault();
  // A header cannot hold other characters, and no token does.
  sessionStorage.setItem("token", $("#token").value.trim().replace(/[^ -~]/g, "?"));
  $("#token").value = "";
  poll();
});
$("#forget").addEventListener("click", () => {
  sessionStorage.removeItem("token");
  location.reload();
});
addEventListener("DOMContentLoaded", poll);
