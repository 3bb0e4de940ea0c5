// What an explanation means for the map. Each look has a mark as well as a
// colour, so that nothing depends on telling colours apart.

import {count, number} from "./dom.js";

const CAUSE_COLOURS = 6;
const SCORE_STEPS = 5;

// Better nodes first.
const byMerit = (a, b) => a.shortfall - b.shortfall || b.total - a.total;

export class Verdicts {
  constructor(explanation) {
    this.explanation = explanation;
    this.byName = new Map(explanation.nodes.map((verdict) => [verdict.name, verdict]));
    // Of nodes that tie, Lodestone's own choice comes first.
    const chosen = ({name}) => name === explanation.summary.best[0]?.name;
    this.feasible = explanation.nodes.filter((verdict) => verdict.feasible)
                        .sort((a, b) => byMerit(a, b) || chosen(b) - chosen(a));
    this.lowest = this.feasible.reduce((low, {total}) => Math.min(low, total), Infinity);
    this.highest = this.feasible.reduce((high, {total}) => Math.max(high, total), 0);

    const causes = new Map();
    for (const verdict of explanation.nodes) {
      for (const {rule, message} of verdict.reasons) {
        if (!causes.has(rule)) causes.set(rule, {rule, messages: new Set(), nodes: new Set()});
        causes.get(rule).messages.add(message);
        causes.get(rule).nodes.add(verdict.name);
      }
    }
    // The rule that turns down the most nodes is A.
    this.causes = [...causes.values()].sort((a, b) => b.nodes.size - a.nodes.size);
    this.causes.forEach((cause, rank) => {
      cause.mark = String.fromCharCode("A".charCodeAt(0) + rank);
      cause.style = `cause-${rank % CAUSE_COLOURS}`;
    });
    this.causeOf = causes;
  }

  isBest(verdict) {
    return verdict.feasible && byMerit(verdict, this.feasible[0]) === 0;
  }

  summary() {
    const {summary: {obstacles, eventually}, notJudged} = this.explanation;
    if (obstacles.length > 0) return `Blocked. ${obstacles.join(" ")}`;
    const fits = notJudged.length > 0 ? "May fit" : "Fits";
    if (eventually) {
      const {nodeName, afterSeconds, victims} = eventually;
      return `${fits} on ${nodeName}` +
          (afterSeconds > 0 ? ` after ${number(afterSeconds)} s, when relaxAfter passes` : "") +
          (victims.length > 0 ? ` by preempting ${victims.join(", ")}.` : ".");
    }
    const nodes = count(this.byName.size, "node");
    if (this.feasible.length === 0) return `Fits on none of ${nodes}.`;
    const ties = this.feasible.filter((verdict) => this.isBest(verdict)).length - 1;
    return `${fits} on ${number(this.feasible.length)} of ${nodes}. The best is ` +
        this.feasible[0].name + (ties ? `, tied with ${count(ties, "other")}.` : ".");
  }

  // The node to show first: the best, or else one that fails the fewest rules.
  closest() {
    const fewer = (a, b) => (!a || b.reasons.length < a.reasons.length ? b : a);
    return this.feasible[0] ?? [...this.byName.values()].reduce(fewer, undefined);
  }

  // From 1 for the lowest total to SCORE_STEPS for the highest.
  step({total}) {
    if (total === this.highest) return SCORE_STEPS;
    return 1 + Math.floor((SCORE_STEPS * (total - this.lowest)) / (this.highest - this.lowest));
  }

  // How to draw a node, when colouring by "verdict" or by "score".
  look(name, colouring) {
    const verdict = this.byName.get(name);
    if (!verdict) return {style: "plain", mark: "?", text: "not evaluated"};
    if (!verdict.feasible) {
      const rules = [...new Set(verdict.reasons.map(({rule}) => rule))];
      const {style, mark} =
          colouring === "score" ? {style: "plain", mark: "×"} : this.causeOf.get(rules[0]);
      return {style, mark, text: rules.join(", ")};
    }
    const text = `score ${number(verdict.total)}`;
    if (colouring === "score") {
      return {style: `step-${this.step(verdict)}`, mark: String(this.step(verdict)), text};
    }
    return this.isBest(verdict) ? {style: "best", mark: "★", text: `best, ${text}`}
                                : {style: "fits", mark: "✓", text: `fits, ${text}`};
  }

  // The legend: each look in use, and the names of the nodes that it stands for.
  legend(colouring) {
    const namesOf = (verdicts) => new Set(verdicts.map(({name}) => name));
    const entry = (members, title, text) => members.length === 0 ? [] :
        [{...this.look(members[0].name, colouring), title, text, nodes: namesOf(members)}];
    if (colouring === "score") {
      const steps = Array.from({length: SCORE_STEPS}, (_, i) => {
        const members = this.feasible.filter((verdict) => this.step(verdict) === SCORE_STEPS - i);
        const totals = members.map(({total}) => total).sort((a, b) => a - b);
        return entry(members, `Score ${[...new Set([totals[0], totals.at(-1)])].join(" to ")}`, "");
      });
      const rejected = [...this.byName.values()].filter((verdict) => !verdict.feasible);
      return [...steps.flat(), ...entry(rejected, "Does not fit", "")];
    }
    return [
      ...entry(this.feasible.filter((verdict) => this.isBest(verdict)), "Best", ""),
      ...entry(this.feasible.filter((verdict) => !this.isBest(verdict)), "Also fits", ""),
      ...this.causes.map((cause) => (
          {...cause, title: cause.rule, text: [...cause.messages].slice(0, 3).join("; ")})),
    ];
  }
}
