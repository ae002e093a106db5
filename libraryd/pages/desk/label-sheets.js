// Draws labels where a sheet has them. Every length is in millimetres.

import { html } from "../shared/vendor/lit.js";

/** @typedef {typeof SHEETS.L7160} Sheet */

/** On both, the labels touch from row to row, and the whole block is centred on the paper. */
export const SHEETS = {
  L7160: { paper: "A4", page: [210, 297], label: [63.5, 38.1], gap: 2.54, columns: 3, rows: 7 },
  5160: {
    paper: "Letter",
    page: [215.9, 279.4],
    label: [66.675, 25.4],
    gap: 3.175,
    columns: 3,
    rows: 10,
  },
};

const EDGE = 1.5; // printers feed a sheet only so exactly
const QUIET_MODULES = 10; // on each side, as Code 128 asks
// Whole dots of a 600 dpi printer, so that equal bars come out equal. The widest that fits is used.
const MODULE_WIDTHS = [8, 6, 5].map((dots) => (dots * 25.4) / 600);

/** @param {Sheet} sheet */
export const labelsOn = ({ columns, rows }) => columns * rows;

/** On a narrow screen a millimetre is smaller. @param {number} length */
const mm = (length) => `calc(${length} * var(--mm))`;

/** Nothing if the bars would be too thin to scan. @type {(bars: string, sheet: Sheet) => number | undefined} */
export const moduleWidth = (bars, { label: [width] }) =>
  MODULE_WIDTHS.find((each) => each * (bars.length + 2 * QUIET_MODULES) <= width - 2 * EDGE);

/** @type {(texts: {heading: string, code: string, detail: string}, bars: string, sheet: Sheet) => unknown} */
export function barcodeLabel({ heading, code, detail }, bars, sheet) {
  const path = [...bars.matchAll(/1+/g)].map(
    ({ index, 0: { length } }) => `M${index} 0h${length}v1h-${length}z`,
  );
  return html`
    <strong dir="auto">${heading}</strong>
    <svg aria-hidden="true" viewBox="0 0 ${bars.length} 1" preserveAspectRatio="none"
      .style=${`width: ${mm(bars.length * (moduleWidth(bars, sheet) ?? 0))}`}><path d=${path.join("")} /></svg>
    <span class="code">${code}</span>
    <small dir="auto">${detail}</small>`;
}

const SPINE = { largest: 6, lineHeight: 1.15, letterWidth: 0.7, rest: 8 };

/** A line for each part, as large as fits. @type {(callNumber: string, barcode: string, sheet: Sheet) => unknown} */
export function spineLabel(callNumber, barcode, { label: [width, height] }) {
  const parts = callNumber.split(/\s+/);
  const size = Math.min(
    SPINE.largest,
    (height - SPINE.rest) / parts.length / SPINE.lineHeight,
    (width - SPINE.rest) / Math.max(...parts.map(({ length }) => length)) / SPINE.letterWidth,
  );
  return html`
    <div class="spine" .style=${`font-size: ${mm(size)}`}>${parts.map((part) => html`<div>${part}</div>`)}</div>
    <small>${barcode}</small>`;
}

/**
 * @param {unknown[]} labels
 * @param {Sheet} sheet
 * @param {number} used How many labels are gone from the first sheet.
 */
export function sheetsOf(labels, sheet, used) {
  const { paper, page, label, gap, columns, rows } = sheet;
  const style = `
    width: ${mm(page[0])};
    padding-top: ${mm((page[1] - rows * label[1]) / 2)};
    grid-template: repeat(${rows}, ${mm(label[1])}) / repeat(${columns}, ${mm(label[0])});
    column-gap: ${mm(gap)}`;
  const places = [...Array(used).fill(null), ...labels];
  const pages = Map.groupBy(places, (_, index) => Math.floor(index / labelsOn(sheet)));
  return html`<div class="label-sheets">${[...pages.values()].map(
    (own) => html`
      <div class="label-sheet ${paper}" .style=${style}>
        ${own.map((content) => html`<div class=${content ? "label" : "label used"}>${content}</div>`)}
      </div>`,
  )}</div>`;
}
