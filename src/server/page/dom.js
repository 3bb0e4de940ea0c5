// Every name, label and message reaches the page through element(), as text.

export const byId = (id) => document.getElementById(id);

// `children` are elements or strings. Empty ones are left out.
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// Puts rack-2 before rack-10.
export const naturally = new Intl.Collator("en", {numeric: true}).compare;
