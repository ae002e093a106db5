// The search field. It keeps its words in the address, as `q`.

import { address, setOptions } from "./router.js";
import { html, keyed } from "./vendor/lit.js";

const TYPING_PAUSE_MS = 150;

/** Words that the field did not put in the address, as after Back, get a new field. */
let known = { q: "" };
let timer = 0;

/** @type {(label: string, placeholder: string) => unknown} */
export function searchField(label, placeholder) {
  const { q = "" } = address().options;
  if (q !== known.q) known = { q };
  const field = html`
    <input type="search" aria-label=${label} placeholder=${placeholder} value=${q} @input=${onInput}>`;
  return keyed(known, field);
}

/** @param {Event} event */
function onInput(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (!field.isConnected || field.value === known.q) return;
    known.q = field.value;
    setOptions({ q: field.value, rows: null, sort: null });
  }, TYPING_PAUSE_MS);
}
