// Pods that go from node to node: a plan's moves, or what follows an outage.

import {addressOf} from "./address.js";
import {Answer, notesSection, notJudgedSection, PLAIN} from "./answer.js";
import {count, element, folded, groupBy, link, nodeLink, number, section, sizeOf, table} from "./dom.js";

// With more pairs of nodes than this, only the selected node's arrows are drawn.
const MAX_ARROWS = 12;

// With more moves than this, they are also shown by workload.
const MAX_UNGROUPED = 20;

const LEAVES = {style: "cause-1", mark: "↑", title: "Pods leave", rank: 1};
const ARRIVES = {style: "fits", mark: "↓", title: "Pods arrive", rank: 2};
const BOTH = {style: "cause-3", mark: "↕", title: "Pods leave and arrive", rank: 3};
const DOWN = {style: "cause-0", mark: "×", title: "Down", rank: 0};

class Moves extends Answer {
  // Each move is {pod, subject, from, to, why}, and `to` is empty for a pod that gets no node.
  constructor(moves) {
    super();
    this.moves = moves;
    this.leaving = groupBy(moves, ({from}) => from);
    this.arriving = groupBy(moves, ({to}) => to);
    this.pairs = [...groupBy(moves.filter(({to}) => to), ({from, to}) => `${from} ${to}`).values()]
        .map(([{from, to}]) => [from, to]);
    this.first = moves[0]?.from;
  }

  // Such as "−2 pods, +1 pod".
  change(nodes) {
    const [leave, arrive] = [sizeOf(this.leaving, nodes), sizeOf(this.arriving, nodes)];
    return [leave && `−${count(leave, "pod")}`, arrive && `+${count(arrive, "pod")}`].filter(Boolean).join(", ");
  }

  look(node) {
    const [leaves, arrives] = [this.leaving.has(node), this.arriving.has(node)];
    const look = leaves && arrives ? BOTH : leaves ? LEAVES : arrives ? ARRIVES : PLAIN;
    return {...look, text: this.change([node])};
  }

  tally(nodes) {
    return this.change(nodes) || super.tally(nodes);
  }

  arrows(node) {
    return this.pairs.length <= MAX_ARROWS ? this.pairs : this.pairs.filter((pair) => pair.includes(node));
  }

  table(whyHeading, moves = this.moves) {
    return table(["Pod", "From", "To", whyHeading], moves,
                 ({pod, from, to, why}) => [pod, nodeLink(from), to ? nodeLink(to) : "nowhere", why]);
  }

  byWorkload(whyHeading) {
    if (this.moves.length <= MAX_UNGROUPED) return null;
    const groups = [...groupBy(this.moves, ({subject}) => subject)];
    return section("workloads", "By workload", element("div", "", ...groups.map(([subject, moves]) => {
      const stranded = moves.filter(({to}) => !to).length;
      return folded([element("b", "", subject), `: ${count(moves.length, "pod")}`,
                     stranded > 0 && `, ${number(stranded)} without a node`],
                    () => this.table(whyHeading, moves));
    })));
  }

  describe(node) {
    return [
      section("leaving", "Leaving", table(["Pod", "To"], this.leaving.get(node) ?? [],
                                          ({pod, to}) => [pod, to ? nodeLink(to) : "nowhere"])),
      section("arriving", "Arriving", table(["Pod", "From"], this.arriving.get(node) ?? [],
                                            ({pod, from}) => [pod, nodeLink(from)])),
    ];
  }
}

// A RebalanceResponse.
export class Plan extends Moves {
  subject = "Moves";

  constructor(plan) {
    super(plan.moves.map((move) => ({...move, why: move.rules.join(", ")})));
    this.plan = plan;
  }

  verdict() {
    const {moves, unmended, podCount, verdict} = this.plan;
    const left = unmended.reduce((sum, {pods}) => sum + pods.length, 0);
    return [
      `Checked ${count(podCount, "running pod")}. `,
      verdict === "pass" && "None needs to move.",
      moves.length > 0 && `${count(moves.length, "move")} would mend their rules.`,
      left > 0 && ` No move mends ${count(left, "pod")}.`,
    ];
  }

  facts() {
    const {moves, unmended, notes} = this.plan;
    const optedIn = moves.filter((move) => move.optedIn).length;
    return [
      notesSection([
        moves.length > 0 && "This page moves nothing. With --rebalance, Lodestone moves the pods " +
            `that opt in: ${optedIn === 0 ? "none" : number(optedIn)} of these.`,
        ...notes,
      ]),
      section("unmended", "Not mended", table(
          ["Workload", "Pods", "Rules", "Why"], unmended,
          ({subject, pods, rules, why}) => [subject, number(pods.length), rules.join(", "), why])),
      this.byWorkload("Mends"),
      section("moves", "The plan, in order", this.table("Mends")),
    ];
  }
}

// The SimulateResponse for the failure of the `nodes` whose label `key` is `domain`.
export class Outage extends Moves {
  constructor(simulation, nodes, key, domain) {
    // Pods that get no node come first.
    super(simulation.evictions
        .map(({pod, subject, nodeName, newNodeName, replaced, whyNot}) => (
            {pod, subject, from: nodeName, to: newNodeName, why: replaced ? whyNot : "no replacement is made"}))
        .sort((a, b) => Boolean(a.to) - Boolean(b.to)));
    this.simulation = simulation;
    this.subject = `Outage of ${key}=${domain}`;
    this.key = key;
    this.down = new Set(nodes.filter(({labels}) => labels.get(key) === domain).map(({name}) => name));
    this.first ??= [...this.down][0];
  }

  verdict() {
    const lost = this.arriving.get("")?.length ?? 0;
    const back = this.simulation.verdict === "pass" ? "comes back" : "may come back";
    return [`It takes down ${count(this.down.size, "node")} and ${count(this.moves.length, "pod")}.`,
            this.moves.length > 0 && (lost > 0 ? ` That leaves ${count(lost, "pod")} without a node.` :
                                                 ` Every pod ${back} elsewhere.`)];
  }

  facts() {
    const {notJudged, notes} = this.simulation;
    return [
      notJudgedSection(notJudged),
      notesSection([...notes, link(addressOf({outages: this.key}), `All outages by ${this.key}`)]),
      this.byWorkload(this.arriving.has("") && "Why not"),
      section("moves", "The pods", this.table(this.arriving.has("") && "Why not")),
    ];
  }

  look(node) {
    return {...super.look(node), ...(this.down.has(node) && DOWN)};
  }
}
