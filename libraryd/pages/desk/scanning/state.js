// All that this desk remembers. It is plain data, kept in the tab, so a reload loses none of it.

import { redraw } from "../../shared/page.js";

// A reload may bring a new release. Rename this when the shape of the data changes.
const STORED_AS = "libraryd-desk";

/**
 * What the next book will do. It changes in the queue, so each scan meets the state that the
 * scans before it left.
 * @typedef {object} Desk
 * @property {Member | null} member Books are lent to them.
 * @property {boolean} isReturning
 * @property {string | null} returnDate Null is today, and "" is a date that is not yet usable.
 * @property {string | null} questionId Books are set aside until this notice is answered.
 */

/** @type {Desk} */
export const RESTING = { member: null, isReturning: false, returnDate: null, questionId: null };

export const kept = {
  desk: RESTING,
  /** @type {(import("./queue.js").Job & {id: string})[]} The first is under way. */
  waiting: [],
  /** @type {import("./notices.js").Notice[]} Newest first. */
  notices: [],
  /** @type {import("./activity.js").Line[]} Newest first. */
  activity: [],
  usedAt: Date.now(),
};
Object.assign(kept, JSON.parse(sessionStorage.getItem(STORED_AS) ?? "{}"));

/** @param {Partial<typeof kept>} changes */
export function change(changes = {}) {
  Object.assign(kept, changes);
  sessionStorage.setItem(STORED_AS, JSON.stringify(kept));
  redraw();
}

/** Whatever is not named is reset, so a back-date or a member never outlives its turn.
 * @param {Partial<Desk>} desk */
export function setDesk(desk = {}) {
  change({ desk: { ...RESTING, ...desk } });
}
