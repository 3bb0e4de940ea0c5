// A list of the class "one-stop" takes one Tab, and the arrow keys move within it.

const stopsOf = (list) => [...list.querySelectorAll("a, button")];

function makeTabStop(list, chosen) {
  for (const stop of stopsOf(list)) stop.tabIndex = stop === chosen ? 0 : -1;
}

// Such keys are the browser's, as Alt+Left is.
export const hasModifier = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;

// Runs `redraw`, which may replace elements, and gives the focus to the like of the one that had it.
export function keepingFocus(redraw) {
  const identify = (stop) => stop.id || `${stop.closest("[id]")?.id} ${stop.href ?? stop.value}`;
  const focused = document.activeElement;
  const identity = identify(focused);
  redraw();
  for (const list of document.querySelectorAll(".one-stop")) {
    makeTabStop(list, stopsOf(list).find((stop) => stop === focused) ??
        list.querySelector("[aria-current], [aria-pressed=true]") ?? stopsOf(list)[0]);
  }
  if (focused.isConnected) return;
  [...document.querySelectorAll("a, button, select")].find((stop) => identify(stop) === identity)
      ?.focus({preventScroll: true});
}

document.addEventListener("focusin", ({target}) => {
  const list = target.closest(".one-stop");
  if (list) makeTabStop(list, target);
});

document.addEventListener("keydown", (event) => {
  const list = event.target.closest(".one-stop");
  if (!list || hasModifier(event)) return;
  const stops = stopsOf(list);
  const at = stops.indexOf(event.target);
  const next = {ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1,
                Home: 0, End: stops.length - 1}[event.key];
  if (!stops[next]) return;
  event.preventDefault();
  stops[next].focus();
});
