// One pod's verdict on every node: their order, looks and details.

import {element, mark, number, table} from "./dom.js";

const CAUSE_COLOURS = 6;
const SCORE_STEPS = 5;

// Better nodes first.
const byMerit = (a, b) => a.shortfall - b.shortfall || b.total - a.total;

// What may be said of a node that passes every rule. Only a pod that was judged in full "fits".
const CLAIMS = {
  fits: {verb: "fits", plural: "fit", others: "Also fits", best: "best", style: "fits", mark: "✓"},
  notJudged: {verb: "may fit", plural: "may fit", others: "May also fit", best: "unsure", style: "unsure", mark: "?"},
  blocked:
      {verb: "would fit", plural: "would fit", others: "Would also fit", best: "unsure", style: "unsure", mark: "○"},
};

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export class Verdicts {
  constructor({nodes, summary, notJudged, gang}) {
    this.claim = summary.obstacles.length > 0 ? CLAIMS.blocked :
        notJudged.length > 0 ? CLAIMS.notJudged : CLAIMS.fits;
    this.byName = new Map(nodes.map((verdict) => [verdict.name, verdict]));
    // Of nodes that tie, Lodestone's own choice comes first.
    const chosen = ({name}) => name === summary.best[0]?.name;
    this.feasible = nodes.filter((verdict) => verdict.feasible)
                        .sort((a, b) => byMerit(a, b) || chosen(b) - chosen(a));
    this.lowest = this.feasible.reduce((low, {total}) => Math.min(low, total), Infinity);
    this.highest = this.feasible.reduce((high, {total}) => Math.max(high, total), 0);

    const causes = new Map();
    for (const verdict of nodes) {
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
    // The taint, claim, device or pod at fault on the nodes that come closest. Where a gang
    // fits, that would be its own members.
    for (const {rule, message, examples: [example]} of gang?.placements.length > 0 ? [] : summary.causes) {
      const cause = causes.get(rule);
      if (!example || !cause || message.includes(example.detail)) continue;
      const where = example.nodeCount < cause.nodes.size ? `on ${example.nodeNames[0]}: ` : "";
      cause.detail ??= where + example.detail;
    }
  }

  isBest(verdict) {
    return verdict.feasible && byMerit(verdict, this.feasible[0]) === 0;
  }

  // Of the nodes that are `wanted`: the best, or else one that fails the fewest rules.
  closest(wanted = () => true) {
    const fewer = (a, b) => (!a || b.reasons.length < a.reasons.length ? b : a);
    return [...this.feasible, ...this.byName.values()].filter(({name}) => wanted(name)).reduce(fewer, undefined)?.name;
  }

  // From 1 for the lowest total to SCORE_STEPS for the highest.
  step({total}) {
    if (total === this.highest) return SCORE_STEPS;
    return 1 + Math.floor((SCORE_STEPS * (total - this.lowest)) / (this.highest - this.lowest));
  }

  // `colouring` is "verdict" or "score".
  look(name, colouring) {
    const verdict = this.byName.get(name);
    if (!verdict) return {style: "plain", mark: "–", text: "not evaluated"};
    if (!verdict.feasible) {
      const rules = [...new Set(verdict.reasons.map(({rule}) => rule))];
      const {style, mark} =
          colouring === "score" ? {style: "plain", mark: "×"} : this.causeOf.get(rules[0]);
      return {style, mark, text: rules.join(", ")};
    }
    const score = `score ${number(verdict.total)}`;
    if (colouring === "score") {
      return {style: `step-${this.step(verdict)}`, mark: String(this.step(verdict)), text: score};
    }
    const {verb, best, style, mark} = this.claim;
    return this.isBest(verdict) ? {style: best, mark: "★", text: `${verb} best, ${score}`}
                                : {style, mark, text: `${verb}, ${score}`};
  }

  // A node counts under every rule that it fails.
  legend(colouring) {
    const namesOf = (verdicts) => new Set(verdicts.map(({name}) => name));
    const entry = (members, title) => members.length === 0 ? [] :
        [{...this.look(members[0].name, colouring), title, text: "", nodes: namesOf(members)}];
    if (colouring === "score") {
      const steps = Array.from({length: SCORE_STEPS}, (_, i) => {
        const members = this.feasible.filter((verdict) => this.step(verdict) === SCORE_STEPS - i);
        const totals = members.map(({total}) => total).sort((a, b) => a - b);
        return entry(members, `Score ${[...new Set([totals[0], totals.at(-1)])].join(" to ")}`);
      });
      const rejected = [...this.byName.values()].filter((verdict) => !verdict.feasible);
      return [...steps.flat(), ...entry(rejected, "Does not fit")];
    }
    return [
      ...entry(this.feasible.filter((verdict) => this.isBest(verdict)), `${capitalised(this.claim.verb)} best`),
      ...entry(this.feasible.filter((verdict) => !this.isBest(verdict)), this.claim.others),
      ...this.causes.map((cause) => (
          {...cause, title: cause.rule, text: [...cause.messages].slice(0, 3).join("; ")})),
    ];
  }

  tally(nodes) {
    const fit = nodes.filter((name) => this.byName.get(name)?.feasible).length;
    return `${number(fit)} of ${number(nodes.length)} ${fit > 0 ? this.claim.plural : "fit"}`;
  }

  describe(name) {
    const verdict = this.byName.get(name);
    if (!verdict) return [];
    if (!verdict.feasible) {
      return [element("h3", "", "Does not fit"), ...verdict.reasons.map((reason) => element(
          "div", "reason", element("h4", "", mark(this.causeOf.get(reason.rule)), reason.rule),
          element("p", "", reason.message),
          !reason.message.includes(reason.detail) && element("p", "detail", reason.detail),
          reason.resolvable && element("p", "quiet", "Evicting pods could help.")))];
    }
    const scores = Object.entries(verdict.scores).sort(([, a], [, b]) => b - a);
    return [
      element("h3", "", capitalised(this.claim.verb) + (this.isBest(verdict) ? " best" : "")),
      element("div", "scores", table(["Rule", "Score"], [...scores, ["Total", verdict.total]],
                                     ([rule, score]) => [rule, number(score)])),
      verdict.shortfall > 0 && element("p", "quiet",
          `Short of the pod's strict preferences by ${number(verdict.shortfall)}. ` +
          "The lowest shortfall wins, whatever the scores."),
    ];
  }
}
