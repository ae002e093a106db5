// A page is one function from what is known to what is shown. Change what is known, then redraw.

import { render } from "./vendor/lit.js";

/** @type {Map<HTMLElement, () => unknown>} */
const mounted = new Map();
let isDue = false;

/**
 * Keeps `element` drawn for as long as it is in the document.
 * @param {HTMLElement} element
 * @param {() => unknown} draw
 */
export function mount(element, draw) {
  mounted.set(element, draw);
  render(draw(), element);
}

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    for (const [element, draw] of mounted) {
      if (element.isConnected) render(draw(), element);
      else mounted.delete(element);
    }
  });
}
