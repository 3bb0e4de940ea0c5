// Arrows between cells of the map. The tables say the same in words.

const HEAD_LENGTH = 7;
const INSET = 5;
// How far an arrow bows, as a part of its length. Opposite ones then do not overlap.
const BOW = 0.12;

function svg(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// Replaces the arrows in `root`, which scrolls with them. Each pair is two cells within it.
export function drawArrows(root, pairs) {
  root.querySelector("svg")?.remove();
  if (pairs.length === 0) return;
  const frame = root.getBoundingClientRect();
  // The point of `cell` that is nearest to the middle of `other`, which keeps clear of its text.
  const pointOf = (cell, other) => {
    const [own, far] = [cell, other].map((each) => each.getBoundingClientRect());
    const clamp = (value, low, high) => Math.min(Math.max(value, low + INSET), high - INSET);
    return [clamp(far.left + far.width / 2, own.left, own.right) - frame.left,
            clamp(far.top + far.height / 2, own.top, own.bottom) - frame.top + root.scrollTop];
  };
  const drawing = svg("svg", {"aria-hidden": "true"});
  for (const [from, to] of pairs) {
    const [[x1, y1], [x2, y2]] = [pointOf(from, to), pointOf(to, from)];
    const [bowX, bowY] = [(x1 + x2) / 2 + BOW * (y2 - y1), (y1 + y2) / 2 - BOW * (x2 - x1)];
    const angle = Math.atan2(y2 - bowY, x2 - bowX);
    const barb = (turn) =>
        `${x2 - HEAD_LENGTH * Math.cos(angle + turn)},${y2 - HEAD_LENGTH * Math.sin(angle + turn)}`;
    drawing.append(svg("path", {
      d: `M${x1},${y1} Q${bowX},${bowY} ${x2},${y2} L${barb(0.5)} M${barb(-0.5)} L${x2},${y2}`,
    }));
  }
  root.append(drawing);
}
