// A scanner is a keyboard, and types wherever the focus happens to be. This catches its scans.
//
// Outside a text field, any typing is taken for a scan. Inside one, only speed can tell a
// scanner from a person: the field gets its text back, and the Enter never reaches the form.

import { byId } from "../ui/dom.js";
import { focusScan, openDialog, takesTyping } from "../ui/focus.js";
import { submitScan } from "./scans.js";

const SCANNER_GAP_MS = 60;
const STRAY_GAP_MS = 1000;
const KEY_PREFIX = "lib_"; // a password manager types as fast as a scanner

const scanField = byId("scan");
const newRun = () => ({ text: "", at: -Infinity, valuesBefore: new Map() });
let run = newRun();
let lastScanAt = -Infinity;

export function startKeyboard() {
  addEventListener("keydown", onKey, true);
}

function onKey(event) {
  if (event.isComposing || !event.key) return;
  const longestGap = run.valuesBefore.size ? SCANNER_GAP_MS : STRAY_GAP_MS;
  if (event.timeStamp - run.at > longestGap || event.repeat) run = newRun();
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr is Ctrl with Alt
  if (event.key === "Enter") onEnter(event);
  else if (event.key.length === 1 && !isShortcut) onCharacter(event);
  else if (event.key === "Tab") run = newRun();
}

function onCharacter(event) {
  if (!takesTyping(event.target)) {
    if (event.key === " " && !run.text) return; // presses the button
    if (openDialog()) event.preventDefault();
    else focusScan();
  }
  const field = document.activeElement;
  if (takesTyping(field) && !run.valuesBefore.has(field)) run.valuesBefore.set(field, field.value);
  run.text += event.key;
  run.at = event.timeStamp;
}

function onEnter(event) {
  const { text, valuesBefore } = run;
  run = newRun();
  // A dialog that opens or closes in mid-scan leaves half of the code in each of two fields.
  const wentElsewhere =
    event.target !== scanField || [...valuesBefore.keys()].some((field) => field !== scanField);
  if (text && wentElsewhere && !text.startsWith(KEY_PREFIX)) {
    for (const [field, value] of valuesBefore) restore(field, value);
    take(event, text, event.target.dataset.scans ? event.target : null);
  } else if (event.target === scanField) {
    take(event, scanField.value);
    scanField.value = "";
  } else if (event.timeStamp - lastScanAt <= SCANNER_GAP_MS) {
    event.preventDefault(); // some scanners end with two Enters
  }
}

function take(event, text, field) {
  event.preventDefault();
  event.stopPropagation();
  lastScanAt = event.timeStamp;
  if (text.trim()) submitScan(text.trim(), field);
  if (!field) focusScan();
}

function restore(field, value) {
  field.value = value;
  field.dispatchEvent(new Event("change"));
}
