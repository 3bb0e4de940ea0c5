// What the loss of each domain of one label would do.

import {addressOf} from "./address.js";
import {Answer, notesSection, notJudgedSection, PLAIN} from "./answer.js";
import {count, element, link, naturally, number, section, table} from "./dom.js";

// By an outage's outcome, worst first.
const LOOKS = {
  "not survived": {style: "cause-0", mark: "×", title: "Cannot be lost", rank: 0},
  "loses pods": {style: "cause-1", mark: "!", title: "Loses pods for good", rank: 1},
  "not judged": {style: "unsure", mark: "?", title: "Can perhaps be lost", rank: 2},
  "survived": {style: "fits", mark: "✓", title: "Can be lost", rank: 3},
};

const lookOf = ({outcome}) => LOOKS[outcome];

const subjectsOf = (losses) =>
    losses.slice(0, 3).map(({subject}) => subject).join(", ") + (losses.length > 3 ? ", …" : "");

export class Outages extends Answer {
  // `simulation` failed each domain of `key`. `cluster` offers the other keys.
  constructor(simulation, cluster, key) {
    super();
    Object.assign(this, {simulation, cluster, key, subject: `Outages by ${key}`});
    this.outages = [...simulation.outages].sort(
        (a, b) => lookOf(a).rank - lookOf(b).rank || naturally(a.domain, b.domain));
    this.byDomain = new Map(this.outages.map((outage) => [outage.domain, outage]));
    this.first = cluster.nodes.find(({name}) => this.outageOf(name) === this.outages[0])?.name;
  }

  outageOf(node) {
    return this.byDomain.get(this.cluster.labelsOf(node).get(this.key));
  }

  linkTo({domain}, text = domain || '""') {
    return link(addressOf({outages: this.key, domain}), text);
  }

  verdict() {
    const [fatal, lossy] = ["not survived", "loses pods"].map(
        (outcome) => this.outages.filter((each) => each.outcome === outcome).length);
    const sure = this.simulation.notJudged.length > 0 ? "may" : "can";
    const scalesUp = this.outages.some(({newNodes}) => newNodes.length > 0) ? " after scale-up" : "";
    return [
      `Of ${count(this.outages.length, "domain")}, `,
      fatal > 0 ? `${number(fatal)} cannot be lost.` : `any one ${sure} be lost, and its pods replaced${scalesUp}.`,
      lossy > 0 && ` In ${fatal > 0 ? `${number(lossy)} more` : number(lossy)}, some pods are never replaced.`,
    ];
  }

  facts() {
    // Each value is an address, which the page follows.
    const keys = [...new Set([this.key, ...this.cluster.keys])].map(
        (key) => new Option(key, addressOf({outages: key}), false, key === this.key));
    const choice = Object.assign(element("select", "control", ...keys), {id: "outage-key"});
    return [
      element("label", "", "Fail each domain of ", choice),
      notJudgedSection(this.simulation.notJudged),
      section("outages", "Domains", table(
          ["Domain", "Pods", "Outcome", "Left without a node"], this.outages,
          (outage) => [this.linkTo(outage), number(outage.evictedCount), lookOf(outage).title,
                       subjectsOf(outage.losses)])),
      notesSection(this.simulation.notes),
    ];
  }

  look(node) {
    const outage = this.outageOf(node);
    if (!outage) return PLAIN;
    const look = lookOf(outage);
    return {...look, text: `${outage.domain}: ${look.title.toLowerCase()}`};
  }

  tally(nodes, _colouring, key, value) {
    const outage = key === this.key && this.byDomain.get(value);
    return outage ? lookOf(outage).title.toLowerCase() : super.tally(nodes);
  }

  describe(node) {
    const outage = this.outageOf(node);
    if (!outage) return [];
    return [
      element("h3", "", `${outage.domain}: ${lookOf(outage).title}`),
      ...outage.losses.map(({subject, podCount, why}) => element(
          "div", "reason", element("h4", "", `${subject}, ${count(podCount, "pod")}`), element("p", "detail", why))),
      element("p", "", this.linkTo(outage, "See where its pods go")),
    ];
  }
}
