// The second click of a double click lands on whatever the first one moved into its place.
// It is stopped here, before any button or link sees it.

const DOUBLE_CLICK_MS = 400; // for a touch screen, which may not count its taps
const SAME_PLACE_PX = 4;

/** @type {MouseEvent | null} The last click, if it was on something that acts. */
let first = null;

export function ignoreDoubleClicks() {
  addEventListener("mousedown", stopIfSecond, true); // it would move the focus, or select text
  addEventListener("click", onClick, true);
}

/** @param {MouseEvent} event */
function onClick(event) {
  if (!event.detail || stopIfSecond(event)) return; // a key's click has no detail
  first = /** @type {Element} */ (event.target).closest("button, a, summary") && event;
}

/** @param {MouseEvent} event */
function stopIfSecond(event) {
  if (!first) return false;
  const isSoon = event.timeStamp - first.timeStamp < DOUBLE_CLICK_MS;
  const isNear = Math.hypot(event.x - first.x, event.y - first.y) < SAME_PLACE_PX;
  if (event.detail < 2 && !(isSoon && isNear)) return false;
  event.preventDefault();
  event.stopImmediatePropagation();
  return true;
}
