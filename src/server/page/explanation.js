// Where a pod fits, with the rest of its workload and of its gang.

import {addressOf} from "./address.js";
import {Answer, notesSection, notJudgedSection, PLAIN} from "./answer.js";
import {count, duration, element, groupBy, link, list, naturally, nodeLink, number, section, sizeOf, table} from "./dom.js";
import {capitalised, Verdicts} from "./verdicts.js";

const MAX_ROWS = 6;
const MAX_NAMED_PODS = 50;

// What a pod passes on its way. It is given a new node only if no node fits.
const STAGES = ["created", "considered", "given a node", "given a new node", "started"];

const isWorkload = ({workload}) => Boolean(workload) && workload.kind !== "Pod";

const subjectOf = (item) => isWorkload(item) ? `${item.workload.kind} ${item.workload.name}` : item.pod;

const getsNoNode = ({verdict}) => verdict === "fail";

// Such as "after 60 s, when relaxAfter passes, by preempting shop/a".
const conditionsOf = ({afterSeconds, victims}) => [
  afterSeconds > 0 && `after ${number(afterSeconds)} s, when relaxAfter passes`,
  victims.length > 0 && `by preempting ${victims.join(", ")}`,
].filter(Boolean).join(", ");

// The verdict on all the pods of a workload.
function workloadVerdict({outcome, workload: {placements, placedCount, oldCount, suspended}}) {
  const total = placements.length;
  if (suspended) return "It is suspended.";
  if (total === 0) return "It has no pods.";
  if (placedCount < total) {
    const some = placedCount > 0 ? `Only ${number(placedCount)} of` : "None of its";
    return (total === 1 ? "Its one pod gets no node." :
                          `${some} ${number(total)} pods ${placedCount > 1 ? "get" : "gets"} a node.`) +
        (oldCount > 0 ? ` The rollout gets stuck, with ${count(oldCount, "old pod")} left.` : "");
  }
  const verb = outcome === "not judged" ? "may fit" : total === 1 ? "fits" : "fit";
  const how = {"fits by preemption": ", by preempting others", "fits later": ", once relaxAfter passes",
               "fits after scale-up": " after scale-up"};
  return `${total === 1 ? "Its one pod" : `All ${number(total)} pods`} ${verb}${how[outcome] ?? ""}.`;
}

export class Explanation extends Answer {
  // `items` are the explanations of workloads that are applied together. One of them is shown:
  // that of the index `part`, or else the first in trouble.
  constructor(items, cluster, part) {
    super();
    this.items = items;
    this.item = items[Number(part)] ?? items.find(getsNoNode) ?? items[0];
    this.verdicts = new Verdicts(this.item);
    const {summary, workload, gang} = this.item;
    const placements = (isWorkload(this.item) ? workload : gang)?.placements.filter(({nodeName}) => nodeName) ?? [];
    this.placed = groupBy(placements, ({nodeName}) => nodeName);
    const closestFirst = (a, b) => b.enough - a.enough || b.taken - a.taken || naturally(a.value, b.value);
    this.shares = new Map(gang?.domains.toSorted(closestFirst).map((domain) => [domain.value, domain]));

    this.subject = subjectOf(this.item);
    this.key = gang?.topologyKey || undefined;
    this.colourings = ["verdict", "score"];
    if (placements.length > 1 && !getsNoNode(this.item)) {
      this.colourings.unshift("pods");
    } else if (placements.length > 0) {
      this.colourings.push("pods");
    }
    this.first = (this.colourings[0] === "pods" ? placements[0].nodeName : summary.eventually?.nodeName) ??
        this.nodeOfClosestDomain(cluster) ?? this.verdicts.feasible[0]?.name ??
        summary.fixes.find((fix) => this.isOnMap(fix))?.nodeName ?? this.verdicts.closest();
  }

  // For a gang that gets no nodes.
  nodeOfClosestDomain(cluster) {
    if (!this.key || this.placed.size > 0) return undefined;
    const [closest] = this.shares.keys();
    return this.verdicts.closest((name) => cluster.byName.get(name)?.labels.get(this.key) === closest);
  }

  // A fix may be on a node that has yet to be added.
  isOnMap({nodeName}) {
    return this.verdicts.byName.has(nodeName);
  }

  podVerdict() {
    const {summary: {obstacles, eventually, headline, scaleUp}, nodeName, stage} = this.item;
    if (nodeName && stage === "started") {
      return ["It has the node ", nodeLink(nodeName),
              `, ${obstacles.length > 0 ? "but does not start" : "and is starting"}. ${headline}`];
    }
    if (obstacles.length > 0) return [`Blocked. ${obstacles.join(" ")}`];
    const {byName, feasible, claim} = this.verdicts;
    const opening = (verb) => nodeName ? ["It runs on ", nodeLink(nodeName), `. Scheduled anew, it ${verb}`] :
                                         [capitalised(verb)];
    if (eventually) {
      return [...opening(claim.verb), " on ", nodeLink(eventually.nodeName), ` ${conditionsOf(eventually)}.`];
    }
    const nodes = count(byName.size, "node");
    if (feasible.length === 0) return [...opening("fits"), [` on none of ${nodes}.`, headline, scaleUp].filter(Boolean).join(" ")];
    const ties = feasible.filter((verdict) => this.verdicts.isBest(verdict)).length - 1;
    return [...opening(claim.verb), ` on ${number(feasible.length)} of ${nodes}. The best is `,
            nodeLink(feasible[0].name), ties ? `, tied with ${count(ties, "other")}.` : "."];
  }

  verdict() {
    if (!isWorkload(this.item)) return this.podVerdict();
    const which = getsNoNode(this.item) ? "The first without a node" : "The first pod";
    return [element("b", "", workloadVerdict(this.item)),
            element("span", "line", `${which}, ${this.item.pod}: `, ...this.podVerdict())];
  }

  facts() {
    const {summary, controller, condition, notJudged, notes, events, stage} = this.item;
    const whole = controller && `${controller.kind}/${controller.namespace}/${controller.name}`;
    return [
      this.items.length > 1 && section("parts", "In the manifest", this.parts()),
      stage && this.stages(),
      notJudgedSection(notJudged),
      section("fixes", "What would help", list(summary.fixes.map((fix) => this.describeFix(fix)))),
      this.key && section("gang", `The gang ${this.item.gang.name}, by ${this.key}`, this.gangTable()),
      notesSection([
        ...summary.hints,
        condition?.message && `The scheduler says: ${condition.message}`,
        ...notes,
        whole && link(addressOf({workload: whole}), `Judge all of the ${controller.kind} ${controller.name}`),
      ]),
      section("pools", "Autoscalers' pools", table(
          ["Pool", "Outcome", "Why"], summary.pools, ({name, outcome, why}) => [name, outcome, why], MAX_ROWS)),
      section("events", "Events", table(
          ["Last seen", "About", "Reason", "Message"], events,
          ({ageSeconds, object, reason, source, message}) =>
            [`${duration(Number(ageSeconds))} ago`, object, reason, source ? `${source}: ${message}` : message],
          MAX_ROWS)),
    ];
  }

  stages() {
    const {stage} = this.item;
    const shown = STAGES.filter((each) => each !== "given a new node" || each === stage);
    return Object.assign(element("ol", "", ...shown.map((each, i) => {
      const order = i - shown.indexOf(stage);
      // No node that exists was given to a pod that waits for a new one.
      const isPassed = order < 0 && !(stage === "given a new node" && order === -1);
      const made = element("li", "", `${isPassed ? "✓" : order <= 0 ? "×" : "○"} ${each}`);
      made.ariaCurrent = order === 0 ? "step" : null;
      return made;
    })), {id: "stages", ariaLabel: "Stages"});
  }

  parts() {
    return table(["Workload", "Outcome"], this.items, (item) => {
      const made = link(addressOf({manifest: "", part: this.items.indexOf(item)}), subjectOf(item));
      made.ariaCurrent = item === this.item ? "true" : null;
      return [made, item.outcome];
    });
  }

  describeFix(fix) {
    const changes = element("b", "", fix.changes.join(", and "));
    if (fix.sort === "rollout") return ["The rollout finishes if you ", changes, "."];
    if (!fix.nodeName) return ["Help may be on its way: ", changes, "."];
    const others = fix.feasibleCount > 1 && ` and ${count(fix.feasibleCount - 1, "other node")}`;
    const all = fix.podCount > 1 && (fix.placedCount === undefined ? " The other pods were not tried."
      : ` Then ${number(fix.placedCount)} of ${number(fix.podCount)} pods get a node.`);
    return [...(this.isOnMap(fix) ? ["It would fit on ", nodeLink(fix.nodeName), others] : ["It would fit"]),
            " if you ", changes, ".", all];
  }

  shareOf({taken}) {
    return `takes ${number(taken)} of ${number(this.item.gang.needed)}`;
  }

  gangTable() {
    return table(["Domain", "Members", "Enough"], [...this.shares.values()],
                 (domain) => [domain.value, this.shareOf(domain), domain.enough ? "yes" : "no"],
                 MAX_ROWS);
  }

  look(node, colouring) {
    if (colouring !== "pods") return this.verdicts.look(node, colouring);
    const pods = this.placed.get(node)?.length;
    if (!pods) return PLAIN;
    const verb = this.item.notJudged.length > 0 ? "may get" : "gets";
    return {style: pods > 1 ? "step-5" : "step-3", mark: pods > 9 ? "+" : String(pods), rank: pods,
            text: `${verb} ${count(pods, "pod")}`,
            title: capitalised(`${verb} ${pods > 9 ? "10 or more pods" : count(pods, "pod")}`)};
  }

  legend(nodes, colouring) {
    return colouring === "pods" ? super.legend(nodes, colouring) : this.verdicts.legend(colouring);
  }

  tally(nodes, colouring, key, value) {
    if (colouring === "pods") return count(sizeOf(this.placed, nodes), "pod");
    const share = key === this.key && this.shares.get(value);
    return share ? this.shareOf(share) : this.verdicts.tally(nodes);
  }

  describe(node) {
    const placements = this.placed.get(node) ?? [];
    return [
      section("placed", "Pods that go here", table(
          ["Pod"], placements, (each) => [`${each.pod} ${conditionsOf(each)}`.trim()], MAX_NAMED_PODS)),
      // Its verdict there would count the other members, as if the node were in use already.
      ...(this.item.gang && placements.length > 0 && !this.verdicts.byName.get(node)?.feasible ? [] : [
        this.placed.size > 0 && element("p", "about", `For ${this.item.pod}:`),
        ...this.verdicts.describe(node),
      ]),
    ];
  }
}
