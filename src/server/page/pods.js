// The list of pods: the pending ones, or what a search of all pods found. What else is stuck follows.

import {addressOf, questionOf} from "./address.js";
import {byId, contains, count, element, link, number, onSubmit} from "./dom.js";
import {keepingFocus} from "./keyboard.js";
import {ask} from "./server.js";

const MAX_SHOWN = 200;

export class PodList {
  // `open` is called with the name of a pod that a search singles out.
  constructor(open) {
    this.open = open;
    // Each is {count, pods}, where `pods` may be only the first of them.
    this.pending = null;
    this.found = null;
    this.stuck = [];
    byId("pod-search").addEventListener("input", () => {
      this.found = null;
      this.draw();
    });
    onSubmit("pod-form", () => this.text && this.search(this.text));
  }

  get text() {
    return byId("pod-search").value.trim();
  }

  // `current` is the view on show.
  show(pending, current) {
    Object.assign(this, {pending, current});
    this.draw();
  }

  // `listing` is what askWhatIsStuck() gave.
  showStuck({pending, shortOfPods}) {
    const waiting = new Set(this.pending?.pods.map(({name}) => name));
    this.stuck = [
      ...shortOfPods.map(({kind, namespace, name}) =>
        ({name: `${namespace}/${name}`, state: `${kind} · lacks pods`, view: {workload: `${kind}/${namespace}/${name}`}})),
      ...pending.filter(({pod}) => !waiting.has(pod)).map(({pod, count: alike}) =>
        ({name: pod, state: alike > 1 ? `and ${number(alike - 1)} like it` : "", view: {pod}})),
    ];
    this.draw();
  }

  async search(text) {
    const found = await ask("page/pods", text).catch(({message}) => ({count: 0, pods: [], message}));
    if (text !== this.text) return;
    this.found = found;
    this.draw();
    const wanted = text.toLowerCase();
    const named = found.pods.filter(({name}) => `/${name}`.toLowerCase().endsWith(`/${wanted}`));
    if (named.length === 1 || found.count === 1) this.open(found.pods[0].name);
  }

  draw() {
    const matching = this.found?.pods ?? this.pending?.pods.filter(({name}) => contains(name, this.text)) ?? [];
    const item = ({name, state, view}) => {
      const made = link(addressOf(view), element("b", "", name), element("small", "", state));
      made.ariaCurrent = this.current && questionOf(view) === questionOf(this.current) ? "true" : null;
      return element("li", "", made);
    };
    const pods = matching.slice(0, MAX_SHOWN).map(({name, schedulerName, reason, nodeName}) => item(
        {name, view: {pod: name}, state: nodeName ? `on ${nodeName}` : [schedulerName, reason].filter(Boolean).join(" · ")}));
    const stuck = this.stuck.filter(({name}) => contains(name, this.text)).slice(0, MAX_SHOWN).map(item);
    keepingFocus(() => {
      byId("pods").replaceChildren(...pods);
      byId("stuck").replaceChildren(...stuck);
    });
    byId("stuck").hidden = byId("stuck-title").hidden = stuck.length === 0;
    byId("pods-title").textContent = this.found ? "All pods" : "Pending pods";
    byId("pods-note").textContent = this.notes(matching.length).filter(Boolean).join(" ");
  }

  // Sentences, among values that are false.
  notes(matches) {
    const cut = (total) => total > MAX_SHOWN && `The first ${MAX_SHOWN} are shown.`;
    if (this.found) return [this.found.message ?? `Found ${count(this.found.count, "pod")}.`, cut(matches)];
    if (!this.pending) return [];
    const {count: total, pods} = this.pending;
    const scope = total > pods.length ? `the ${number(pods.length)} oldest` : "the pending pods";
    if (this.text) {
      return [`Found ${matches === 0 ? "none" : number(matches)} among ${scope}.`, cut(matches),
              "Press Enter to search all pods."];
    }
    return [total === 0 && "No pod is pending. Type a name to find a running one.",
            total > pods.length && `The list holds ${scope} of ${number(total)}.`, cut(total)];
  }
}
