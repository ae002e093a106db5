// What needs a person's attention. A notice stays until it is dealt with, but never takes the
// focus or stops the queue, so the next scan can neither dismiss it nor be lost to it.

import { randomId } from "../../shared/api.js";
import { t } from "../../shared/language.js";
import { messageOf, Problem } from "../../shared/problems.js";
import { record } from "./activity.js";
import { chime } from "./chime.js";
import { change, kept } from "./state.js";

/**
 * @typedef {object} Step
 * @property {string} label
 * @property {import("./queue.js").Job} job It names the very loan or member that was shown.
 * @property {Role} [needs]
 * @property {number} [memberId] Whom it mentions, if the notice is not about them.
 */

/**
 * @typedef {object} Notice
 * @property {string} id A notice takes the place of an older one with the same id.
 * @property {"refusal" | "question" | "hold"} tone
 * @property {string} title
 * @property {string} text
 * @property {Step[]} steps
 * @property {number[]} memberIds Whom it mentions. It goes when one of them is erased.
 * @property {Hold} [hold]
 * @property {import("./questions.js").Question} [question]
 */

/** @param {Partial<Notice> & {title: string, text: string}} parts */
export function showNotice(parts) {
  /** @type {Notice} */
  const notice = { id: randomId(), tone: "refusal", steps: [], memberIds: [], ...parts };
  change({ notices: [notice, ...kept.notices.filter(({ id }) => id !== notice.id)] });
  scrollTo(0, 0);
  chime(notice.tone);
  return notice.id;
}

/** @param {string} unwanted */
export function dropNotice(unwanted) {
  change({ notices: kept.notices.filter(({ id }) => id !== unwanted) });
}

/**
 * @param {string} subject
 * @param {Parameters<typeof showNotice>[0]} notice
 */
export function refuse(subject, notice) {
  const memberId = notice.memberIds?.[0] ?? null;
  record({ verb: t("Refused"), subject, detail: notice.title, tone: "bad", memberId });
  showNotice({ ...notice, text: `${subject}: ${notice.text}` });
}

/** Whatever a button or a job did not expect. @param {PromiseRejectionEvent} event */
export function showFailure(event) {
  if (event.reason instanceof Problem) event.preventDefault(); // only a bug is for the console
  showNotice({ title: t("That did not work"), text: messageOf(event.reason) });
}
