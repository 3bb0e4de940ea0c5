// The map of nodes. It is one tab stop: the arrow keys move within it.

import {count, element, naturally, number} from "./dom.js";

// Up to this many nodes, each is drawn with its name.
const MAX_NAMED_TILES = 60;

// Pairs of a title and its nodes. Those without the key come last.
function groupBy(nodes, key) {
  const groups = new Map();
  for (const node of nodes) {
    const value = node.labels.get(key);
    if (!groups.has(value)) groups.set(value, []);
    groups.get(value).push(node);
  }
  return [...groups]
      .sort(([a], [b]) => (a === undefined) - (b === undefined) || naturally(a, b))
      .map(([value, members]) => [value === undefined ? `no ${key}` : value || '""', members]);
}

export class NodeMap {
  constructor(root, onSelect) {
    this.root = root;
    this.onSelect = onSelect;
    // By node name, in the order drawn.
    this.cells = new Map();
    root.addEventListener("click", ({target}) => {
      const cell = target.closest(".node");
      if (cell) this.select(cell.value);
    });
    root.addEventListener("keydown", (event) => {
      const next = this.neighbour(event.target, event.key);
      if (!next) return;
      event.preventDefault();
      this.select(next.value, {focus: true});
    });
  }

  // `keys` are the labels to group by, outermost first. `verdicts` may be null.
  draw(nodes, keys, verdicts, colouring) {
    const named = nodes.length <= MAX_NAMED_TILES;
    const cell = ({name}) => {
      const look = verdicts?.look(name, colouring) ?? {style: "plain", mark: "", text: ""};
      const made = named ?
          element("button", `node ${look.style}`, element("span", "mark", look.mark),
                  element("b", "", name), element("small", "", look.text)) :
          element("button", `node ${look.style}`, look.mark);
      made.value = name;
      made.tabIndex = -1;
      made.title = made.ariaLabel = look.text ? `${name}: ${look.text}` : name;
      this.cells.set(name, made);
      return made;
    };
    const tally = (members) => {
      if (!verdicts) return count(members.length, "node");
      const fit = members.filter(({name}) => verdicts.byName.get(name)?.feasible).length;
      return `${number(fit)} of ${number(members.length)} fit`;
    };
    const contents = (members, depth) => {
      const box = element("div", depth === keys.length ? "cells" : "groups");
      if (depth === keys.length) {
        for (const node of members) box.append(cell(node));
        return box;
      }
      for (const [title, group] of groupBy(members, keys[depth])) {
        const heading = element(`h${3 + depth}`, "", element("span", "", title),
                                element("span", "quiet", tally(group)));
        heading.title = title;
        const small = depth === keys.length - 1 && group.length <= MAX_NAMED_TILES;
        box.append(element("section", small ? "small" : "", heading, contents(group, depth + 1)));
      }
      return box;
    };

    this.cells.clear();
    this.root.className = named ? "named" : "dense";
    this.root.replaceChildren(contents(nodes, 0));
    this.select(this.cells.has(this.selected) ? this.selected : this.cells.keys().next().value);
  }

  select(name, {focus = false} = {}) {
    const previous = this.cells.get(this.selected);
    if (previous) Object.assign(previous, {tabIndex: -1, ariaCurrent: null});
    this.selected = name;
    const cell = this.cells.get(name);
    if (cell) Object.assign(cell, {tabIndex: 0, ariaCurrent: "true"});
    if (focus) cell?.focus();
    this.onSelect(name);
  }

  // Fades every node that is not in the set `names`. With none, fades nothing.
  pickOut(names) {
    for (const [name, cell] of this.cells) {
      cell.classList.toggle("faded", Boolean(names) && !names.has(name));
    }
  }

  neighbour(from, key) {
    const cells = [...this.cells.values()];
    switch (key) {
      case "Home": return cells[0];
      case "End": return cells.at(-1);
      case "ArrowLeft": return cells[cells.indexOf(from) - 1];
      case "ArrowRight": return cells[cells.indexOf(from) + 1];
      case "ArrowUp": return nearest(cells, from, -1);
      case "ArrowDown": return nearest(cells, from, 1);
      default: return undefined;
    }
  }
}

// The closest cell above `from`, or below it if `direction` is 1.
function nearest(cells, from, direction) {
  const start = from.getBoundingClientRect();
  let best = {distance: Infinity};
  for (const cell of cells) {
    const {left, top} = cell.getBoundingClientRect();
    const ahead = (top - start.top) * direction;
    // Keeping to the column matters more than a gap between groups.
    const distance = ahead + 4 * Math.abs(left - start.left);
    if (ahead > start.height / 2 && distance < best.distance) best = {cell, distance};
  }
  return best.cell;
}
