// The running list of what this desk has done. Every scan leaves a line in it.

import { t } from "../../shared/language.js";
import { badge, empty, twoLines } from "../../shared/parts.js";
import { html } from "../../shared/vendor/lit.js";
import { change, kept } from "./state.js";

const LINES_KEPT = 100;

/**
 * @typedef {object} Line
 * @property {string} verb
 * @property {string} subject
 * @property {string} detail
 * @property {import("../../shared/parts.js").Tone} tone
 * @property {number | null} memberId Whom it mentions. It goes when they are erased.
 */

/** @param {Line} line */
export function record(line) {
  change({ activity: [line, ...kept.activity].slice(0, LINES_KEPT) });
}

/** @param {Line} line */
export const inOneLine = ({ verb, subject, detail }) => `${verb}: ${subject}. ${detail}`;

export function activityList(whenEmpty = t("Loans and returns appear here.")) {
  if (!kept.activity.length) return empty(whenEmpty);
  const lines = kept.activity.map(
    ({ verb, subject, detail, tone }) =>
      html`<li>${badge(verb, tone)} <div>${twoLines(subject, detail)}</div></li>`,
  );
  return html`<ol class="activity" tabindex="0" aria-label=${t("Newest first")}>${lines}</ol>`;
}
