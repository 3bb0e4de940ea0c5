// Keeps the page and its address in step. Nothing here changes the cluster.

import {currentView, parse, pushView, questionOf, replaceView} from "./address.js";
import {Answer} from "./answer.js";
import {Cluster} from "./cluster.js";
import {byId, contains, count, element, list, mark, onSubmit, section} from "./dom.js";
import {hasModifier, keepingFocus} from "./keyboard.js";
import {NodeMap} from "./map.js";
import {PodList} from "./pods.js";
import {askAbout} from "./questions.js";
import {ask, Unavailable} from "./server.js";
import {setBusy, showCluster, showError} from "./status.js";

const NOT_READY_RETRY_MS = 2000;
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
};
const map = new NodeMap(byId("map"), showNode);
const pods = new PodList((pod) => go({pod}));

function go(view) {
  pushView(view);
  follow();
}

// Shows what the address says.
function follow() {
  state.view = currentView();
  if (state.view.text !== undefined) byId("manifest").value = state.view.text;
  byId("menu").ariaExpanded = "false";
  if (questionOf(state.view) !== state.question) return refresh();
  state.asking.abort();
  setBusy(false);
  show({keepsPlace: false});
}

async function refresh() {
  state.asking?.abort();
  const {signal} = state.asking = new AbortController();
  const {view} = state;
  setBusy(true);
  let cluster, answerFor, error;
  try {
    cluster = new Cluster(await ask("page/cluster", undefined, signal));
    if (!questionOf(view)) view.pod = cluster.pending.pods[0]?.name;
    if (view.outages === "") view.outages = cluster.zoneKey ?? cluster.rackKey ?? "kubernetes.io/hostname";
    answerFor = await askAbout(view, cluster, signal);
  } catch (caught) {
    error = caught;
  }
  if (signal.aborted) return;
  setBusy(false);
  showError(error);
  if (error?.isNotReady) setTimeout(() => signal.aborted || refresh(), NOT_READY_RETRY_MS);

  // An old answer is better than none, but only under its own question.
  const keepsPlace = questionOf(view) === state.question;
  if (keepsPlace && error instanceof Unavailable) return;
  state.cluster = cluster ?? state.cluster;
  state.question = error ? null : questionOf(view);
  state.answerFor = answerFor ?? (() => new Answer());
  if (state.cluster) show({keepsPlace});
}

function show({keepsPlace}) {
  const {view, cluster} = state;
  const answer = state.answer = state.answerFor(view);
  const scrolled = ["content", "summary", "facts", "map", "details"].map((id) => [id, byId(id).scrollTop]);
  const wantsNode = view.node !== undefined || answer.isAboutFirst || !narrow.matches;
  document.title = `${answer.subject} · Lodestone`;
  showCluster(cluster);
  pods.show(cluster.pending, view.pod);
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
  if (!keepsPlace && wantsNode) map.reveal();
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
                           element("span", "quiet", entry.text));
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

function findNode() {
  const box = byId("node-search");
  const text = box.value.trim();
  const names = [...map.cells.keys()];
  const name = names.find((each) => each === text) ?? names.find((each) => contains(each, text));
  if (name !== undefined) return goToNode(name);
  box.setCustomValidity("No node has such a name.");
  box.reportValidity();
}

onSubmit("manifest-form", () => {
  // Even the same text is judged again, on the cluster as it is now.
  state.question = null;
  go({manifest: "", text: byId("manifest").value});
});
onSubmit("node-form", findNode);
byId("node-search").addEventListener("input", ({target}) => target.setCustomValidity(""));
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
window.addEventListener("popstate", follow);
follow();
