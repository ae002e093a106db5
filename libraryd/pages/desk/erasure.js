// An erased member must not live on in this tab, whichever desk erased them.

import { get, orNull } from "../shared/api.js";
import { change, kept, RESTING } from "./scanning/state.js";

const EVENTS_READ = 100;

/** @type {Set<number>} */
let eventsSeen = new Set();

/** @param {number} id */
export function forgetMember(id) {
  const { activity, notices, desk } = kept;
  for (const { question } of notices) {
    if (question?.before.member?.id === id) question.before = { ...question.before, member: null };
  }
  for (const notice of notices) notice.steps = notice.steps.filter((step) => step.memberId !== id);
  change({
    activity: activity.filter(({ memberId }) => memberId !== id),
    notices: notices.filter(({ memberIds }) => !memberIds.includes(id)),
    desk: desk.member?.id === id ? { ...RESTING, questionId: desk.questionId } : desk,
  });
}

/** The history does not say who was erased, so everyone who is mentioned is asked after. */
export async function forgetErasedMembers() {
  /** @type {{items: HistoryEvent[]}} */
  const { items } = await get("/v1/history", { limit: EVENTS_READ });
  const fresh = items.filter(({ id }) => !eventsSeen.has(id));
  if (fresh.length === EVENTS_READ || fresh.some(({ action }) => action === "member_erased")) {
    for (const id of mentioned()) if (!(await orNull(get(`/v1/members/${id}`)))) forgetMember(id);
  }
  eventsSeen = new Set(items.map(({ id }) => id));
}

function mentioned() {
  const ids = [
    ...kept.activity.map(({ memberId }) => memberId),
    ...kept.notices.flatMap(({ memberIds }) => memberIds),
    ...kept.notices.flatMap(({ steps }) => steps.map(({ memberId }) => memberId)),
  ];
  return new Set(ids.filter((id) => typeof id === "number"));
}
