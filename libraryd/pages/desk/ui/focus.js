// Gives the focus back to the scan field, unless someone is filling in another.

import { byId } from "./dom.js";

export const openDialog = () => document.querySelector("dialog[open]");

export const takesTyping = (element) =>
  element.matches("textarea, select, input:not([type=checkbox], [type=file])");

export function focusScan() {
  if (!openDialog()) byId("scan").focus({ preventScroll: true });
}

export function focusScanIfLost() {
  if (document.activeElement === document.body) focusScan();
}

export function startFocusKeeper() {
  document.addEventListener("click", () => {
    const isSelectingText = getSelection().type === "Range";
    if (!takesTyping(document.activeElement) && !isSelectingText) focusScan();
  });
  document.addEventListener("close", focusScan, true);
  focusScan();
}
