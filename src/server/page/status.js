// Says how old the data is, and what went wrong.

import {byId, count, duration} from "./dom.js";
import {Unavailable} from "./server.js";

let readAt, busySince;

const since = (time) => duration(Math.floor((Date.now() - time) / 1000));

function tick() {
  const isSlow = busySince && Date.now() - busySince >= 1000;
  byId("age").textContent = isSlow ? `Working for ${since(busySince)}` : readAt ? `Read ${since(readAt)} ago` : "";
  byId("stale").textContent =
      readAt ? `What you see was read ${since(readAt)} ago, at ${readAt.toLocaleTimeString()}.` : "";
}

export function setBusy(isBusy) {
  busySince = isBusy ? Date.now() : undefined;
  byId("main").ariaBusy = String(isBusy);
  tick();
}

export function showCluster(cluster) {
  readAt = cluster.readAt;
  byId("version-note").textContent = cluster.versionNote;
  byId("version-note").hidden = !cluster.versionNote;
  byId("census").textContent =
      `${count(cluster.nodes.length, "node")}, ${count(cluster.pending.count, "pending pod")}`;
  tick();
}

// Without an `error`, takes the last one away.
export function showError(error) {
  const text = error?.message ?? "";
  // An alert is read aloud each time that it is written.
  if (byId("error").textContent !== text) byId("error").textContent = text;
  byId("trouble").hidden = !error;
  byId("stale").hidden = byId("retry").hidden = !(error instanceof Unavailable);
}

setInterval(tick, 1000);
