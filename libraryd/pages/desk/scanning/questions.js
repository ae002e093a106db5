// When a scan may have been somebody's card, the books after it have no sure borrower.
// They are set aside until the question is answered. The next known card carries on as usual.

import { t } from "../../shared/language.js";
import { record } from "./activity.js";
import { lend, takeBack } from "./circulation.js";
import { asShown, describeCopy, nameOf } from "./copies.js";
import { dropNotice, showNotice } from "./notices.js";
import { job } from "./queue.js";
import { change, kept, setDesk } from "./state.js";

/** @typedef {import("./state.js").Desk} Desk */
/** @typedef {import("./copies.js").ShownCopy} ShownCopy */
/** @typedef {import("./notices.js").Notice} Notice */
/** @typedef {import("./queue.js").Job} Job */
/**
 * @typedef {object} Question
 * @property {Desk} before The desk as it was before the scan in doubt.
 * @property {ShownCopy[]} books
 * @property {boolean} [isOnlyASearch] If it holds no books, it goes once the desk moves on.
 */

/** @param {string | null} id */
const questionIn = (id) => kept.notices.find((notice) => notice.id === id)?.question;

/**
 * Whoever is open stays open, so that one press carries on with them.
 * @param {Parameters<typeof showNotice>[0] & {id: string}} notice
 * @param {boolean} [isOnlyASearch]
 */
export function ask(notice, isOnlyASearch) {
  const { desk } = kept;
  const question = { before: { ...desk, questionId: null }, books: [], isOnlyASearch };
  moveOn({ ...desk, questionId: notice.id });
  showNotice({ ...notice, tone: "question", question });
}

/** @param {Partial<Desk>} desk */
export function moveOn(desk) {
  const last = kept.desk.questionId;
  const question = questionIn(last);
  if (last && question?.isOnlyASearch && !question.books.length) dropNotice(last);
  setDesk(desk);
}

/** @type {(desk: Desk, barcode: string, expect?: Values) => Job} */
export function circulate({ member, returnDate, questionId }, barcode, expect) {
  if (questionIn(questionId)) return setAside({ barcode });
  return member ? lend({ member, barcode }) : takeBack({ barcode, returnDate, expect });
}

/** @type {(details: {barcode: string}) => Job} */
const setAside = job("set aside", async ({ barcode }) => {
  const copy = await describeCopy(barcode);
  const books = questionIn(kept.desk.questionId)?.books;
  if (!books?.some((each) => each.barcode === barcode)) books?.push(copy);
  const detail = t("Neither lent nor returned yet");
  record({ verb: t("Set aside"), subject: nameOf(copy), detail, tone: "warning", memberId: null });
});

/**
 * Puts the books through as if `member` had been open, or nobody if it is null, or else whoever
 * was. `first` is the scan in doubt, if it was a book.
 * @type {(details: {id: string, member?: Member | null, first?: string, isWithdrawn?: boolean}) => Job}
 */
export const answer = job("answer", ({ id, member, first, isWithdrawn }) => {
  const question = questionIn(id);
  if (!question) return;
  const { before, books } = question;
  const desk = member ? { ...before, member, isReturning: false, returnDate: null } : { ...before };
  if (member === null) desk.member = null;
  change({ notices: kept.notices.filter((notice) => notice.id !== id) });
  // A late answer must not take the desk from whoever is being served now.
  if (kept.desk.questionId === id) setDesk(isWithdrawn ? { ...kept.desk, questionId: null } : desk);
  if (isWithdrawn) return;
  const jobs = books.map((copy) => circulate(desk, copy.barcode, asShown(copy)));
  return first ? [circulate(desk, first), ...jobs] : jobs;
});

/** @param {string} id */
export const withdrawal = (id) => answer({ id, isWithdrawn: true });

/** @param {Notice} notice */
export const isAnswered = ({ id }) =>
  kept.waiting.some(({ name, details }) => name === "answer" && details.id === id);

/** The answers that depend on who is open now. @type {(notice: Notice) => import("./notices.js").Step[]} */
export function answersTo({ id, question }) {
  if (!question) return [];
  const hasBooks = question.books.length > 0;
  const candidates = [question.before.member, hasBooks ? kept.desk.member : null];
  const members = new Map(
    candidates.filter((each) => each !== null).map((each) => [each.id, each]),
  );
  const steps = [...members.values()].map((member) => ({
    label: hasBooks ? t("Lend these to {name}", member) : t("Carry on with {name}", member),
    job: answer({ id, member }),
  }));
  if (hasBooks) return [...steps, { label: t("Return these"), job: answer({ id, member: null }) }];
  return kept.desk.questionId === id ? steps : [];
}
