// What the page needs of an answer. This class itself shows the bare cluster.
//
// A look is how a node is drawn: a `style` of page.css, a `mark`, a `text` for
// that node and a `title` for the legend. Each has a mark as well as a colour,
// so that nothing depends on telling colours apart.

import {count, groupBy, list, section} from "./dom.js";

export const PLAIN = {style: "plain", mark: "", text: ""};

export const notJudgedSection = (sentences) => section("not-judged", "Not judged", list(sentences));

export const notesSection = (notes) => section("notes", "Notes", list(notes));

export class Answer {
  subject = "The cluster";
  // The ways in which look() can colour the nodes. The first is the default.
  colourings = [];
  // A node label that the map should be grouped by.
  key = undefined;
  // The node to select first.
  first = undefined;

  // These three give strings and elements, among values that are false.
  verdict() {
    return ["Choose a pod or paste a manifest to see where it fits."];
  }

  facts() {
    return [];
  }

  describe(_node) {
    return [];
  }

  look(_node, _colouring) {
    return PLAIN;
  }

  // Each look in use, with the set of the nodes that it stands for.
  legend(nodes, colouring) {
    const groups = groupBy(nodes, (name) => this.look(name, colouring).title);
    groups.delete(undefined);
    return [...groups.values()]
        .map((names) => ({...this.look(names[0], colouring), text: "", nodes: new Set(names)}))
        .sort((a, b) => a.rank - b.rank);
  }

  // What stands beside the title of a group: the `nodes` whose label `key` is `value`.
  tally(nodes, _colouring, _key, _value) {
    return count(nodes.length, "node");
  }

  // Pairs of nodes to draw an arrow between, while `node` is selected.
  arrows(_node) {
    return [];
  }
}
