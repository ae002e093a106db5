// Gives the focus back to the scan field, unless someone is filling in another.

import { openDialog } from "../../shared/dialog.js";

export const scanField = () => /** @type {HTMLInputElement} */ (document.getElementById("scan"));

/** @param {Element | null} element */
export const takesTyping = (element) =>
  Boolean(element?.matches?.("textarea, select, input:not([type=checkbox], [type=file])"));

export function focusScan() {
  if (openDialog()) return;
  const field = scanField();
  field.focus({ preventScroll: true });
  // A closing dialog can hand a field the focus without the caret, and it then takes no text.
  field.setSelectionRange(field.value.length, field.value.length);
}

export function startFocusKeeper() {
  document.addEventListener("click", () => {
    const isSelectingText = getSelection()?.type === "Range";
    if (!takesTyping(document.activeElement) && !isSelectingText) focusScan();
  });
  document.addEventListener("close", focusScan, true);
  addEventListener("screenchange", () => {
    const search = /** @type {HTMLElement | null} */ (document.querySelector("main [type=search]"));
    if (search) search.focus();
    else if (document.activeElement === document.body) focusScan();
  });
  focusScan();
}
