// The bar around the scan field: the mode, the return date, and what the next book will do.

import { isReconnecting } from "../../shared/api.js";
import { openDialog } from "../../shared/dialog.js";
import { t } from "../../shared/language.js";
import { redraw } from "../../shared/page.js";
import { all } from "../../shared/parts.js";
import { address, goTo } from "../../shared/router.js";
import { html, live, noChange } from "../../shared/vendor/lit.js";
import { here } from "../../shared/words.js";
import { loadLibrary } from "../library.js";
import { inOneLine } from "./activity.js";
import { finish } from "./circulating.js";
import { focusScan, scanField, takesTyping } from "./focus.js";
import { moveOn } from "./questions.js";
import { enqueue, job } from "./queue.js";
import { scansOn } from "./scans.js";
import { change, kept } from "./state.js";

const EARLIEST_DATE = "1900-01-01"; // a year that is still being typed lies before it
const LINES_IN_A_DIALOG = 3;

/** @type {import("./activity.js").Line | undefined} */
let lastOnOtherScreen;

/** @typedef {import("./queue.js").Job} Job */

/** @type {(details: {returnDate: string | null}) => Job} */
export const startReturning = job("start returning", ({ returnDate }) =>
  moveOn({ isReturning: true, returnDate }),
);

/** Without `isReturning`, to the other mode. @type {(details: {isReturning?: boolean}) => Job} */
const setMode = job("set mode", async ({ isReturning = !kept.desk.isReturning }) => {
  await loadLibrary(); // the page may have been open since yesterday
  if (isReturning !== kept.desk.isReturning) moveOn({ isReturning });
});

/** @type {(details: {returnDate: string | null}) => Job} */
const setDate = job("set date", ({ returnDate }) => {
  if (kept.desk.isReturning) change({ desk: { ...kept.desk, returnDate } });
});

/** @param {boolean} [isReturning] */
function switchMode(isReturning) {
  goTo("desk");
  enqueue(setMode({ isReturning }));
}

export function startBar() {
  for (const type of ["focus", "blur"]) addEventListener(type, redraw);
  addEventListener("hashchange", () => {
    [lastOnOtherScreen] = kept.activity;
  });
  addEventListener("keydown", ({ key, target, repeat }) => {
    if (openDialog() || repeat || !["F2", "Escape"].includes(key)) return;
    const field = scanField();
    const isInOtherField = target !== field && takesTyping(/** @type {Element} */ (target));
    if (key === "F2") switchMode();
    else if (!isInOtherField && field.value) field.value = "";
    else if (!isInOtherField) enqueue(finish(null));
    focusScan();
  });
}

export function scanBar() {
  const { isReturning } = kept.desk;
  const { name } = address();
  const [state, words] = scansOn(name).says();
  const latest = kept.activity[0] === lastOnOtherScreen ? null : kept.activity[0];
  return html`
    <section id="scan-bar" aria-label=${t("Scanning")} data-state=${state}>
      <div class="scan-row">
        <div class="switch" role="group" aria-label=${t("Mode")} data-needs="staff">
          <button type="button" aria-pressed=${!isReturning} @click=${() => switchMode(false)}>${t("Lend")}</button>
          <button type="button" aria-pressed=${isReturning} @click=${() => switchMode(true)}>${t("Return")}</button>
        </div>
        <input id="scan" aria-label=${t("Scan")} aria-describedby="scan-effect" enterkeyhint="go"
          placeholder=${t("Card, barcode or name")}
          autocomplete="off" autocapitalize="off" autocorrect="off" spellcheck="false">
        ${all(isReturning && dateField())}
      </div>
      <div class="scan-status">
        <p id="scan-effect" role="status">${words}</p>
        <p class="latest ${name === "desk" ? "unseen" : ""}" role="status">${latest && inOneLine(latest)}</p>
        <p id="connection" role="status">${warning()}</p>
        ${backlog()}
      </div>
    </section>`;
}

function warning() {
  if (!document.hasFocus()) return t("Click here before you scan");
  return isReconnecting() ? t("Reconnecting… keep scanning") : null;
}

const backlog = () =>
  html`<p class="backlog">${all(kept.waiting.length && t("{count} waiting", { count: kept.waiting.length }))}</p>`;

/** What is being typed is left alone, and what stands in the field is what counts. */
function dateField() {
  const { returnDate } = kept.desk;
  const isTyping = document.activeElement?.id === "return-date" || kept.waiting.length > 0;
  /** @param {Event} event */
  function onInput(event) {
    const { value, validity } = /** @type {HTMLInputElement} */ (event.target);
    const isUsable = value && !validity.rangeUnderflow && !validity.rangeOverflow;
    const date = isUsable ? value : "";
    enqueue(setDate({ returnDate: date === here.today ? null : date }));
  }
  return html`
    <label id="return-date-label">${t("Returned on")}
      <input id="return-date" type="date" min=${EARLIEST_DATE} max=${here.today}
        .value=${isTyping || returnDate === "" ? noChange : live(returnDate ?? here.today)}
        @input=${onInput} @blur=${redraw}
        @keydown=${(/** @type {KeyboardEvent} */ { key }) => key === "Enter" && focusScan()}>
    </label>`;
}

/** A dialog covers the page, so it says what has become of the scans made since it opened. */
export function dialogFooter() {
  const older = new Set(kept.activity);
  return () => {
    const lines = kept.activity.filter((line) => !older.has(line)).slice(0, LINES_IN_A_DIALOG);
    const drawn = lines.map((line) => html`<p class=${line.tone}>${inOneLine(line)}</p>`);
    return html`<div class="since" role="status">${drawn}${backlog()}</div>`;
  };
}
