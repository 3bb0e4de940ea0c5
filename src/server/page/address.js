// A view is a question and a place in its answer, as an object of strings. The
// address holds all of it but `text`, a pasted manifest. That may hold secrets,
// so it stays in the history entry.

const QUESTION = ["pod", "workload", "manifest", "outages", "domain", "moves"];
const PLACE = ["part", "group", "then", "colour", "pick", "node"];

const entriesOf = (view, keys) =>
    keys.filter((key) => view[key] !== undefined).map((key) => [key, view[key]]);

export function parse(hash) {
  const given = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  return Object.fromEntries(entriesOf(given, [...QUESTION, ...PLACE]));
}

export const addressOf = (view) =>
    `#${new URLSearchParams(entriesOf(view, [...QUESTION, ...PLACE]))}`.replaceAll("%2F", "/");

// Equal for two views that have the same answer, and empty for one that asks nothing.
export const questionOf = (view) =>
    `${new URLSearchParams(entriesOf(view, "manifest" in view ? ["manifest", "text"] : QUESTION))}`;

export const currentView = () => ({...parse(location.hash), text: history.state?.text});

export const pushView = (view) => history.pushState({text: view.text}, "", addressOf(view));

export const replaceView = (view) => history.replaceState({text: view.text}, "", addressOf(view));
