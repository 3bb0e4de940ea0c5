// Every name, label and message reaches the page through element(), as text.

export const byId = (id) => document.getElementById(id);

// `children` are elements or strings. Empty ones are left out.
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// A node's name in a sentence. Pressing it selects the node on the map.
export const nodeLink = (name) => Object.assign(element("button", "link", name), {value: name});

export const link = (href, ...children) => Object.assign(element("a", "", ...children), {href});

export const mark = (look) => element("span", `mark ${look.style}`, look.mark);

// A titled part of an answer. Without `children` there is none.
export function section(id, title, ...children) {
  if (!children.some(Boolean)) return null;
  return Object.assign(element("section", "", element("h3", "", title), ...children), {id});
}

// Each item is a string, an element or an array of them. Without items there is no list.
export function list(items) {
  const kept = items.filter(Boolean).map((item) => element("li", "", ...[item].flat()));
  return kept.length > 0 ? element("ul", "one-stop", ...kept) : null;
}

// A row for each of the first `limit` items, and a button for the rest. Without items there is no table.
export function table(headings, items, cellsOf, limit = 100) {
  if (items.length === 0) return null;
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const made = element("table", "one-stop", row("th", headings));
  const add = (some) => {
    for (const item of some) made.append(row("td", cellsOf(item)));
  };
  add(items.slice(0, limit));
  if (items.length <= limit) return made;
  const more = element("button", "more", `Show ${number(items.length - limit)} more`);
  more.addEventListener("click", () => {
    add(items.slice(limit));
    made.deleteCaption();
    made.rows[limit + 1].querySelector("a, button")?.focus({preventScroll: true});
  });
  made.createCaption().append(more);
  return made;
}

// A line that opens to show what `contents` then makes.
export function folded(line, contents) {
  const made = element("details", "", element("summary", "", ...line));
  made.addEventListener("toggle", () => made.append(contents()), {once: true});
  return made;
}

export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 60) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

// Puts rack-2 before rack-10.
export const naturally = new Intl.Collator("en", {numeric: true}).compare;

export const contains = (name, part) => name.toLowerCase().includes(part.toLowerCase());

// A Map from each key to its items, in their order.
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// How many items the `keys` have together, in what groupBy() gave.
export const sizeOf = (groups, keys) => keys.reduce((sum, key) => sum + (groups.get(key)?.length ?? 0), 0);
