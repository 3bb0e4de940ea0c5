// The map of nodes. It is one tab stop: the arrow keys move within it.

import {drawArrows} from "./arrows.js";
import {element, groupBy, naturally} from "./dom.js";
import {hasModifier} from "./keyboard.js";

// Up to this many nodes, each is drawn with its name.
const MAX_NAMED_TILES = 60;

export class NodeMap {
  // `onSelect` is called with a node's name, and whether a key is being held down.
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
      const next = !hasModifier(event) && this.neighbour(event.target, event.key);
      if (!next) return;
      event.preventDefault();
      this.select(next.value, event.repeat);
      next.focus();
    });
    root.addEventListener("keyup", () => this.isPassing && this.select(this.selected));
    new ResizeObserver(() => this.drawArrows()).observe(root);
  }

  // `keys` are the labels to group by, outermost first. No node is selected afterwards.
  draw(nodes, keys, answer, colouring) {
    const named = nodes.length <= MAX_NAMED_TILES;
    const cell = ({name}) => {
      const look = answer.look(name, colouring);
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
    const contents = (members, depth) => {
      const box = element("div", depth === keys.length ? "cells" : "groups");
      if (depth === keys.length) {
        for (const node of members) box.append(cell(node));
        return box;
      }
      const key = keys[depth];
      // Nodes without the key come last.
      const groups = [...groupBy(members, ({labels}) => labels.get(key))]
          .sort(([a], [b]) => (a === undefined) - (b === undefined) || naturally(a, b));
      for (const [value, group] of groups) {
        const tally = answer.tally(group.map(({name}) => name), colouring, key, value);
        const title = value === undefined ? `no ${key}` : value || '""';
        const heading = element(`h${3 + depth}`, "", element("span", "", title), element("span", "quiet", tally));
        const small = depth === keys.length - 1 && group.length <= MAX_NAMED_TILES;
        box.append(element("section", small ? "small" : "", heading, contents(group, depth + 1)));
      }
      return box;
    };

    this.answer = answer;
    this.cells.clear();
    this.selected = undefined;
    this.root.className = named ? "named" : "dense";
    this.root.replaceChildren(contents(nodes, 0));
  }

  // A name that is not on the map stands for the first node.
  select(name, isPassing = false) {
    const previous = this.cells.get(this.selected);
    if (previous) Object.assign(previous, {tabIndex: -1, ariaCurrent: null});
    this.selected = this.cells.has(name) ? name : this.cells.keys().next().value;
    const cell = this.cells.get(this.selected);
    if (cell) Object.assign(cell, {tabIndex: 0, ariaCurrent: "true"});
    this.drawArrows();
    this.isPassing = isPassing;
    this.onSelect(this.selected, isPassing);
  }

  // Scrolls the selected node to the middle of the map, and nothing around the map.
  centre() {
    const cell = this.cells.get(this.selected)?.getBoundingClientRect();
    const frame = this.root.getBoundingClientRect();
    const bottom = Math.min(frame.bottom, innerHeight);
    if (cell && cell.bottom > bottom) this.root.scrollTop += cell.top - Math.max(frame.top, (frame.top + bottom) / 2);
  }

  // Scrolls the selected node to the middle, unless it can be seen already.
  reveal() {
    const cell = this.cells.get(this.selected);
    if (!cell) return;
    const {left, top, bottom, width} = cell.getBoundingClientRect();
    const isSeen = (y) => cell.contains(document.elementFromPoint(left + width / 2, y));
    if (!isSeen(top + 1) || !isSeen(bottom - 1)) cell.scrollIntoView({block: "center"});
  }

  focus() {
    this.reveal();
    this.cells.get(this.selected)?.focus();
  }

  // Fades every node that is not in the set `names`. With none, fades nothing.
  pickOut(names) {
    for (const [name, cell] of this.cells) {
      cell.classList.toggle("faded", Boolean(names) && !names.has(name));
    }
  }

  drawArrows() {
    const pairs = this.answer?.arrows(this.selected) ?? [];
    drawArrows(this.root, pairs.map((pair) => pair.map((name) => this.cells.get(name)))
                              .filter((cells) => cells.every(Boolean)));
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
