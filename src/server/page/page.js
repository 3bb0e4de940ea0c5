// Asks the server, and shows its answers. Nothing here changes the cluster.

import {byId, count, element, naturally, number} from "./dom.js";
import {NodeMap} from "./map.js";
import {Verdicts} from "./verdicts.js";

const MAX_LISTED_PODS = 200;
// A label with more values than this makes no useful map.
const MAX_GROUPS = 1000;

const state = {
  nodes: [],
  pending: [],
  pendingCount: 0,
  // {pod: "namespace/name"} or {manifest: text}, and what came of it.
  question: null,
  answer: null,
  verdicts: null,
  // Only the latest refresh is shown.
  refreshes: 0,
};
const map = new NodeMap(byId("map"), showNode);

async function ask(path, body) {
  const response = await fetch(path, body && {method: "POST", body});
  if (!response.ok) throw new Error((await response.text()).replace(/^lodestone: /, ""));
  return response.json();
}

function explain({pod, manifest}) {
  if (manifest) return ask("page/manifest", manifest);
  const [podName, podNamespace] = pod.split(/\/(.*)/s, 2).reverse();
  return ask("explain", JSON.stringify({podName, podNamespace}));
}

function setCluster({nodes, pending, pendingCount}) {
  state.nodes = nodes.map(({name, labels}) => ({name, labels: new Map(Object.entries(labels))}))
                    .sort((a, b) => naturally(a.name, b.name));
  Object.assign(state, {pending, pendingCount});
  byId("census").textContent =
      `${count(nodes.length, "node")}, ${count(pendingCount, "pending pod")}`;
  offerKeys();
}

async function refresh() {
  const mine = ++state.refreshes;
  byId("main").ariaBusy = "true";
  let cluster, answer, question, failure;
  try {
    cluster = await ask("page/cluster");
    question = state.question ?? (cluster.pending[0] && {pod: cluster.pending[0].name});
    if (question) answer = await explain(question);
  } catch (error) {
    failure = error.message;
  }
  if (mine !== state.refreshes) return;
  if (cluster) setCluster(cluster);
  Object.assign(state, {answer, verdicts: answer ? new Verdicts(answer) : null});
  if (question) state.question = question;
  Object.assign(byId("error"), {hidden: !failure, textContent: failure ?? ""});
  showPending();
  showAnswer();
  byId("main").ariaBusy = "false";
}

// Fills the two "group by" lists, keeping the user's choice if there is one.
function offerKeys() {
  const values = new Map();
  for (const {labels} of state.nodes) {
    for (const [key, value] of labels) {
      values.set(key, (values.get(key) ?? new Set()).add(value));
    }
  }
  const keys = [...values.keys()].filter((key) => values.get(key).size <= MAX_GROUPS).sort();
  for (const [id, usual] of [["outer-key", /(^|\/)zone$/], ["inner-key", /(^|[/.])rack$/]]) {
    const list = byId(id);
    const chosen = list.length > 1 ? list.value : keys.find((key) => usual.test(key));
    list.replaceChildren(new Option("nothing", ""), ...keys.map((key) => new Option(key, key)));
    list.value = keys.includes(chosen) ? chosen : "";
  }
}

function showPending() {
  const search = byId("pod-search").value.trim();
  const matching = state.pending.filter(({name}) => name.includes(search));
  const listed = matching.slice(0, MAX_LISTED_PODS);
  const focused = byId("pending").contains(document.activeElement) && document.activeElement.href;
  byId("pending").replaceChildren(...listed.map(({name, schedulerName, reason}) => {
    const link = element("a", "", element("b", "", name),
                         element("small", "", [schedulerName, reason].filter(Boolean).join(" · ")));
    link.href = `#${new URLSearchParams({pod: name})}`;
    link.ariaCurrent = name === state.question?.pod ? "true" : null;
    return element("li", "", link);
  }));
  [...byId("pending").querySelectorAll("a")].find(({href}) => href === focused)?.focus();

  const total = search ? matching.length : state.pendingCount;
  let note = "";
  if (total > listed.length) note = `Showing ${listed.length} of ${number(total)}.`;
  if (total === 0) note = search ? "No match. Press Enter to look among all pods." : "None.";
  byId("pending-note").textContent = note;
}

// Sentences, among values that are false.
function remarksOn({nodeName, workload, condition, notJudged, notes}) {
  const wanted = workload?.placements.length;
  return [
    nodeName && `It runs on ${nodeName}.`,
    wanted > 1 && `Of the ${workload.kind}'s ${count(wanted, "pod")}, ` +
        `${number(workload.placedCount)} can be placed.`,
    workload?.oldCount > 0 && `The rollout is stuck, with ${count(workload.oldCount, "old pod")} left.`,
    workload?.rolloutFix && `It finishes if you ${workload.rolloutFix}.`,
    condition?.message && `The scheduler says: ${condition.message}`,
    ...notJudged.map((sentence) => `Not judged: ${sentence}`),
    ...notes,
  ];
}

function showAnswer() {
  const {answer, verdicts} = state;
  byId("subject").textContent = answer?.pod ?? "The cluster";
  byId("verdict").textContent =
      verdicts?.summary() ?? "Choose a pod or paste a manifest to see where it fits.";
  const notes = answer ? remarksOn(answer) : [];
  byId("notes").replaceChildren(...notes.filter(Boolean).map((note) => element("li", "", note)));
  byId("fixes").replaceChildren(...(answer?.summary.fixes ?? []).map(({changes, feasibleCount}) =>
      element("li", "", `It would fit on ${count(feasibleCount, "node")} if you `,
              element("b", "", changes.join(", and ")), ".")));
  showMap();
  const closest = verdicts?.closest();
  if (closest) map.select(closest.name);
}

function showMap() {
  const colouring = byId("colour").value;
  const keys = new Set([byId("outer-key").value, byId("inner-key").value].filter(Boolean));
  map.draw(state.nodes, [...keys], state.verdicts, colouring);

  const buttons = (state.verdicts?.legend(colouring) ?? []).map((entry) => {
    const button = element("button", "", element("span", `mark ${entry.style}`, entry.mark),
                           element("b", "", entry.title),
                           element("span", "amount", count(entry.nodes.size, "node")),
                           element("span", "quiet", entry.text));
    button.title = entry.text;
    button.ariaPressed = "false";
    button.addEventListener("click", () => {
      const on = button.ariaPressed === "false";
      for (const other of buttons) other.ariaPressed = String(on && other === button);
      map.pickOut(on ? entry.nodes : null);
      if (on) map.select(entry.nodes.values().next().value);
    });
    return button;
  });
  byId("legend").replaceChildren(...buttons.map((button) => element("li", "", button)));
}

function table(className, rows) {
  return element("table", className, ...rows.map(([key, value]) =>
      element("tr", "", element("th", "", key), element("td", "", value))));
}

function describeVerdict(verdict) {
  if (!verdict.feasible) {
    return [element("h3", "", "Does not fit"), ...verdict.reasons.map((reason) => {
      const {style, mark} = state.verdicts.causeOf.get(reason.rule);
      return element("div", "reason",
                     element("h4", "", element("span", `mark ${style}`, mark), reason.rule),
                     element("p", "", reason.message),
                     !reason.message.includes(reason.detail) &&
                         element("p", "detail", reason.detail),
                     reason.resolvable && element("p", "quiet", "Evicting pods could help."));
    })];
  }
  const scores = Object.entries(verdict.scores).sort(([, a], [, b]) => b - a);
  return [
    element("h3", "", state.verdicts.isBest(verdict) ? "Fits best" : "Fits"),
    table("scores", [...scores, ["Total", verdict.total]].map(([k, v]) => [k, number(v)])),
    element("p", "quiet", verdict.shortfall > 0 &&
        `Short of the pod's strict preferences by ${number(verdict.shortfall)}. ` +
        "The lowest shortfall wins, whatever the scores."),
  ];
}

function showNode(name) {
  const node = state.nodes.find((candidate) => candidate.name === name);
  if (!node) return byId("details").replaceChildren();
  const verdict = state.verdicts?.byName.get(name);
  byId("details").replaceChildren(
      element("h2", "", name), ...(verdict ? describeVerdict(verdict) : []),
      element("h3", "", "Labels"),
      element("ul", "labels", ...[...node.labels].map(([key, value]) =>
          element("li", "", element("span", "quiet", `${key}=`), value))));
}

function followAddress() {
  const pod = new URLSearchParams(location.hash.slice(1)).get("pod");
  state.question = pod ? {pod} : null;
  refresh();
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("pod-form", () => {
  const search = byId("pod-search").value.trim();
  const match = state.pending.find(({name}) => name.includes(search));
  const pod = search.includes("/") ? search : match?.name ?? search;
  location.hash = new URLSearchParams({pod});
});
onSubmit("manifest-form", () => {
  history.pushState(null, "", location.pathname);
  state.question = {manifest: byId("manifest").value};
  refresh();
});
onSubmit("node-form", () => {
  const box = byId("node-search");
  const search = box.value.trim();
  const node = state.nodes.find(({name}) => name === search) ??
      state.nodes.find(({name}) => name.includes(search));
  if (node) return map.select(node.name, {focus: true});
  box.setCustomValidity("No node has such a name.");
  box.reportValidity();
});
byId("node-search").addEventListener("input", ({target}) => target.setCustomValidity(""));
byId("pod-search").addEventListener("input", showPending);
byId("refresh").addEventListener("click", refresh);
for (const id of ["outer-key", "inner-key", "colour"]) byId(id).addEventListener("change", showMap);
window.addEventListener("hashchange", followAddress);
followAddress();
