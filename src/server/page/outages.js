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

// The choice of label, while the outages are being worked out.
export class OutageKeys extends Answer {
  constructor(cluster, key) {
    super();
    Object.assign(this, {cluster, key, subject: `Outages by ${key}`});
  }

  verdict() {
    return ["Failing each domain in turn…"];
  }

  facts() {
    // Each value is an address, which the page follows.
    const keys = [...new Set([this.key, ...this.cluster.keys])].sort().map(
        (key) => new Option(key, addressOf({outages: key}), false, key === this.key));
    const choice = Object.assign(element("select", "control", ...keys), {id: "outage-key"});
    return [element("label", "", "Fail each domain of ", choice)];
  }
}

export class Outages extends OutageKeys {
  // `simulation` failed each domain of `key`.
  constructor(simulation, cluster, key) {
    super(cluster, key);
    this.simulation = simulation;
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
    const safe = this.outages.length - fatal - lossy;
    const clauses = [
      fatal > 0 && `${number(fatal)} cannot be lost`,
      lossy > 0 && `${number(lossy)} would take pods along that nothing replaces`,
      fatal === 0 && safe > 0 && `${lossy > 0 ? `any one of the other ${number(safe)}` : "any one"} ` +
          `${sure} be lost, and its pods replaced${scalesUp}`,
    ];
    return [`Of ${count(this.outages.length, "domain")}, ${clauses.filter(Boolean).join("; ")}.`];
  }

  facts() {
    return [
      ...super.facts(),
      notJudgedSection(this.simulation.notJudged),
      notesSection(this.simulation.notes),
      section("outages", "Domains", table(
          ["Domain", "Pods", "Outcome", "Left without a node"], this.outages,
          (outage) => [this.linkTo(outage), number(outage.evictedCount), lookOf(outage).title,
                       subjectsOf(outage.losses)])),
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
