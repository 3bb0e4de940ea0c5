// Keeps the page and its address in step. Nothing here changes the cluster.

import {currentView, parse, pushView, questionOf, replaceView} from "./address.js";
import {Answer} from "./answer.js";
import {Cluster} from "./cluster.js";
import {byId, contains, count, element, list, mark, number, onSubmit, section} from "./dom.js";
import {hasModifier, keepingFocus} from "./keyboard.js";
import {NodeMap} from "./map.js";
import {PodList} from "./pods.js";
import {askAbout, askWhatIsStuck, previewOf} from "./questions.js";
import {ask, probe, PROBE_INTERVAL_MS, Unavailable} from "./server.js";
import {setBusy, showCluster, showError} from "./status.js";

const NOT_READY_RETRY_MS = 2000;
const MAX_KEPT_ANSWERS = 10;
const CHOICES = ["group", "then", "colour"];
// There the map scrolls with the facts, and would push them out of sight.
const narrow = matchMedia("(max-width: 1000px)");

const state = {
  // What the address says.
  view: {},
  // What is on show, which lags the address while a question is under way.
  question: null,
  cluster: null,
  answerFor: null,
  answer: null,
  // What the user has set of CHOICES. It carries over to later questions.
  chosen: {},
  // Aborts the question under way.
  asking: null,
  // The latest few {cluster, answerFor} by question, for Back and Forward.
  kept: new Map(),
  // What the manifest's box held when it was last explained, or filled from the history.
  pasted: "",
  // Whether Lodestone was missed while no question was under way.
  isAway: false,
};
const map = new NodeMap(byId("map"), showNode);
const pods = new PodList((pod) => go({pod}));

function go(view) {
  pushView(view);
  follow();
}

// Shows what the address says. With `isReturn`, an earlier answer will do.
function follow({isReturn = false} = {}) {
  state.view = currentView();
  const {view} = state;
  const box = byId("manifest");
  if (view.text !== undefined && [state.pasted, view.text].includes(box.value)) box.value = state.pasted = view.text;
  byId("menu").ariaExpanded = "false";
  const question = questionOf(view);
  const kept = (isReturn || question === state.question) && state.kept.get(question);
  if (!kept) return refresh();
  state.asking.abort();
  setBusy(false);
  if (!state.isAway) showError();
  Object.assign(state, kept, {question});
  show({keepsPlace: false});
}

function keep(question, answered) {
  state.kept.delete(question);
  state.kept.set(question, answered);
  if (state.kept.size > MAX_KEPT_ANSWERS) state.kept.delete(state.kept.keys().next().value);
}

async function refresh() {
  state.asking?.abort();
  state.asking = new AbortController();
  const {signal} = state.asking;
  const {view} = state;
  setBusy(true);
  let cluster, answerFor, error;
  try {
    cluster = new Cluster(await ask("page/cluster", undefined, signal));
    if (!questionOf(view)) view.pod = cluster.pending.pods[0]?.name;
    if (view.outages === "") view.outages = cluster.zoneKey ?? cluster.rackKey ?? "kubernetes.io/hostname";
    const preview = questionOf(view) !== state.question && previewOf(view, cluster);
    if (preview) {
      Object.assign(state, {cluster, question: null, answerFor: () => preview});
      show({keepsPlace: false});
    }
    answerFor = await askAbout(view, cluster, signal);
  } catch (caught) {
    error = caught;
  }
  if (signal.aborted) return;
  setBusy(false);
  showError(error);
  state.isAway = error?.isAway;
  if (error?.isNotReady) setTimeout(() => signal.aborted || refresh(), NOT_READY_RETRY_MS);

  // An old answer is better than none, but only under its own question.
  const question = questionOf(view);
  const keepsPlace = question === state.question;
  if (keepsPlace && error instanceof Unavailable) return;
  if (!error) keep(question, {cluster, answerFor});
  const old = error instanceof Unavailable && state.kept.get(question);
  Object.assign(state, old || {cluster: cluster ?? state.cluster, answerFor: answerFor ?? (() => new Answer())});
  state.question = error && !old ? null : question;
  if (state.cluster) show({keepsPlace});
  // The list can do without, so a failure leaves it as it is.
  if (cluster) askWhatIsStuck(signal).then((listing) => pods.showStuck(listing), () => {});
}

// Notices that Lodestone has gone, and asks again once it is back.
async function watchServer() {
  const {asking} = state;
  const isIdle = () => !document.hidden && byId("main").ariaBusy === "false" && asking === state.asking;
  if (isIdle()) {
    const error = await probe();
    if (isIdle() && error) {
      state.isAway = true;
      showError(error);
    } else if (isIdle() && state.isAway) {
      refresh();
    }
  }
  setTimeout(watchServer, PROBE_INTERVAL_MS);
}

function show({keepsPlace}) {
  const {view, cluster} = state;
  const answer = state.answerFor(view);
  state.answer = answer;
  const scrolled = ["content", "map", "details"].map((id) => [id, byId(id).scrollTop]);
  const isMissing = view.node !== undefined && !cluster.byName.has(view.node);
  byId("missing-node").textContent = isMissing ? `The node ${view.node} no longer exists, so another is selected.` : "";
  byId("missing-node").hidden = !isMissing;
  document.title = `${answer.subject} · Lodestone`;
  showCluster(cluster);
  pods.show(cluster.pending, view);
  for (const link of byId("views").querySelectorAll("a")) {
    link.ariaCurrent = Object.keys(parse(link.hash))[0] in view ? "true" : null;
  }
  keepingFocus(() => {
    byId("subject").textContent = answer.subject;
    byId("verdict").replaceChildren(...answer.verdict().filter(Boolean));
    byId("facts").replaceChildren(...answer.facts().filter(Boolean));
    offerChoices();
    showMap(cluster.byName.has(view.node) ? view.node : answer.first);
  });
  for (const [id, top] of scrolled) byId(id).scrollTop = keepsPlace ? top : 0;
  if (!keepsPlace) map.centre();
}

// Sets each list to what the address says, or else the user has chosen, or else is usual.
function offerChoices() {
  const {view, cluster, answer, chosen} = state;
  let keys = [chosen.group ?? cluster.zoneKey, chosen.then ?? cluster.rackKey];
  if (cluster.keys.includes(answer.key) && !keys.includes(answer.key)) keys = [answer.key, ""];
  const offer = (id, values, fallback) => {
    byId(id).replaceChildren(...values.map((value) => new Option(value || "nothing", value)));
    const usual = values.includes(fallback) ? fallback : values[0];
    byId(id).value = values.includes(view[id]) ? view[id] : usual;
    if (values.length > 0 && byId(id).value !== usual) chosen[id] ??= view[id];
    byId(id).parentElement.hidden = values.length === 0;
  };
  offer("group", ["", ...cluster.keys], keys[0]);
  offer("then", ["", ...cluster.keys], keys[1]);
  offer("colour", answer.colourings, chosen.colour);
}

function showMap(selected) {
  const {view, cluster: {nodes}, answer} = state;
  const [group, then, colour] = CHOICES.map((id) => byId(id).value);
  map.draw(nodes, [...new Set([group, then])].filter(Boolean), answer, colour);

  const entries = answer.legend(nodes.map(({name}) => name), colour);
  const picked = entries.find(({title}) => title === view.pick);
  byId("legend").replaceChildren(...entries.map((entry) => {
    const button = element("button", "", mark(entry), element("b", "", entry.title),
                           element("span", "amount", count(entry.nodes.size, "node")),
                           element("span", "quiet", entry.text, entry.detail && element("span", "line", entry.detail)));
    Object.assign(button, {value: entry.title, ariaPressed: String(entry === picked)});
    button.addEventListener("click", () => {
      view.pick = entry === picked ? undefined : entry.title;
      redrawMap(entry === picked || entry.nodes.has(map.selected) ? map.selected : [...entry.nodes][0]);
    });
    return element("li", "", button);
  }));
  map.pickOut(picked?.nodes);
  map.select(selected);
}

function redrawMap(selected) {
  keepingFocus(() => showMap(selected));
  if (!narrow.matches) map.reveal();
}

// A node that the selection only passes is not written to the address, since browsers limit how
// often that may change.
function showNode(name, isPassing) {
  const {view, cluster, answer} = state;
  const labels = cluster.byName.get(name)?.labels;
  keepingFocus(() => byId("details").replaceChildren(...(labels ? [
    element("h2", "", name),
    ...answer.describe(name),
    section("labels", "Labels", list([...labels].map(([key, value]) => [element("span", "quiet", `${key}=`), value]))),
  ] : []).filter(Boolean)));
  if (isPassing || questionOf(view) !== state.question) return;
  for (const id of CHOICES) view[id] = byId(id).length > 0 ? byId(id).value : undefined;
  view.node = name;
  replaceView(view);
}

function goToNode(name) {
  if (!map.cells.has(name)) return;
  map.select(name);
  map.focus();
}

// The nodes whose names contain what is in the box, or the one that has just that name.
function matchingNodes() {
  const text = byId("node-search").value.trim();
  if (map.cells.has(text)) return [text];
  return text ? [...map.cells.keys()].filter((name) => contains(name, text)) : [];
}

function countMatches() {
  const names = matchingNodes();
  const at = names.indexOf(map.selected);
  const total = names.length === 1 ? "1 match" : `${number(names.length)} matches`;
  byId("node-matches").value = byId("node-search").value.trim() &&
      (at >= 0 && names.length > 1 ? `${number(at + 1)} of ${total}` : total);
}

// Among several matches the focus stays in the box, so that Enter goes on to the next.
function findNode() {
  const names = matchingNodes();
  if (names.length === 1) goToNode(names[0]);
  if (names.length > 1) {
    map.select(names[(names.indexOf(map.selected) + 1) % names.length]);
    map.reveal();
  }
  countMatches();
}

onSubmit("manifest-form", () => {
  // Even the same text is judged again, on the cluster as it is now.
  state.question = null;
  go({manifest: "", text: byId("manifest").value});
});
onSubmit("node-form", findNode);
byId("node-search").addEventListener("input", countMatches);
for (const id of ["refresh", "retry"]) byId(id).addEventListener("click", refresh);
for (const id of CHOICES) {
  byId(id).addEventListener("change", ({target}) => {
    state.chosen[id] = target.value;
    redrawMap(map.selected);
  });
}
byId("facts").addEventListener("change", ({target}) => go(parse(target.value)));
byId("menu").addEventListener("click", ({target}) => {
  target.ariaExpanded = String(target.ariaExpanded !== "true");
});
byId("skip").addEventListener("click", () => {
  byId("menu").ariaExpanded = "false";
  map.focus();
});
document.addEventListener("click", (event) => {
  const target = event.target.closest("a, button.link");
  if (!target || hasModifier(event)) return;
  event.preventDefault();
  if (!target.hash) return goToNode(target.value);
  const view = parse(target.hash);
  go("manifest" in view ? {...view, text: state.view.text} : view);
});
window.addEventListener("popstate", () => follow({isReturn: true}));
follow();
watchServer();
