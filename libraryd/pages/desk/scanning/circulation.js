// Lending, returning and renewing. Each refusal offers its next step, for the member and the
// loan that it was about, whoever is open by then.

import { get, orNull, post } from "../../shared/api.js";
import { t } from "../../shared/language.js";
import { asProblem, Problem } from "../../shared/problems.js";
import { day, dotted, money, owing } from "../../shared/words.js";
import { record } from "./activity.js";
import { asShown, describeCopy, nameOf } from "./copies.js";
import { announce, dropAnnouncement, holdKeeping } from "./hold-shelf.js";
import { dropNotice, refuse, showNotice } from "./notices.js";
import { job } from "./queue.js";

/** @typedef {import("./queue.js").Job} Job */
/** @typedef {{member: Member, barcode: string, override?: string[]}} Lending */
/**
 * @typedef {object} Return
 * @property {string} barcode
 * @property {string | null} [returnDate]
 * @property {Values} [expect] Absent for a scan, which means the book in the hand.
 * @property {string[]} [override]
 * @property {Member} [thenLendTo]
 */

/** @type {(details: Lending) => Job} */
export const lend = job("lend", async (details, id) => {
  const { member, barcode, override } = details;
  const body = { card: member.card, barcode, override, expect: { member_id: member.id } };
  try {
    const loan = await post("/v1/loans", body, id);
    const detail = dotted(member.name, t("due {date}", { date: day(loan.due_on) }));
    record({ verb: t("Lent"), subject: nameOf(loan), detail, tone: "good", memberId: member.id });
    dropNotice(lendingNoticeId(details));
    dropAnnouncement(barcode);
  } catch (error) {
    await refuseLending(details, asProblem(error));
  }
});

/** @type {(details: Return) => Job} */
export const takeBack = job("take back", async (details, id) => {
  const { barcode, returnDate, expect, override, thenLendTo: member } = details;
  try {
    if (returnDate === "")
      throw new Problem(422, { detail: t("Returned on is not a usable date.") });
    const body = { barcode, returned_on: returnDate, override, expect };
    await reportReturn(details, await post("/v1/returns", body, id));
    return member && [lend({ member, barcode })]; // refused in turn if someone else is waiting
  } catch (error) {
    await refuseReturn(details, asProblem(error));
  }
});

/** @param {Loan} loan */
export const endLoan = ({ barcode, id }) => takeBack({ barcode, expect: { loan_id: id } });

/** @type {(details: {loan: Loan, override?: string[]}) => Job} */
export const renew = job("renew", async ({ loan, override }, id) => {
  const [subject, memberId] = [nameOf(loan), loan.member_id];
  try {
    const body = { override, expect: { due_on: loan.due_on } };
    const renewed = await post(`/v1/loans/${loan.id}/renew`, body, id);
    const detail = t("Now due {date}", { date: day(renewed.due_on) });
    record({ verb: t("Renewed"), subject, detail, tone: "good", memberId });
  } catch (error) {
    const problem = asProblem(error);
    refuse(subject, {
      id: `renew ${loan.id}`,
      title: t("Not renewed"),
      text: problem.message,
      steps: stepsAfter(problem, override, (override) => renew({ loan, override })),
      memberIds: [memberId],
    });
  }
});

/** @param {Lending} details */
const lendingNoticeId = ({ member, barcode }) => `lend ${member.id} ${barcode}`;

/** @type {(details: Lending, problem: Problem) => Promise<void>} */
async function refuseLending(details, problem) {
  const { member, barcode } = details;
  const copy = await describeCopy(barcode);
  if (problem.code === "copy_on_loan" && copy.loan?.member_id === member.id) {
    return noteAlreadyTheirs(member, copy.loan);
  }
  const hold = problem.code === "copy_on_hold" ? await holdKeeping(copy) : undefined;
  const steps = stepsAfter(problem, details.override, (override) => lend({ ...details, override }));
  if (["copy_on_loan", "copy_lost"].includes(problem.code) && copy.status) {
    const job = takeBack({ barcode, expect: asShown(copy), thenLendTo: member });
    steps.push({ label: t("Return and lend"), job });
  }
  refuse(nameOf(copy), {
    id: lendingNoticeId(details),
    title: t("Not lent to {name}", member),
    text: await whyNotLent(problem, member, copy.loan, hold),
    steps,
    memberIds: [member.id, copy.loan?.member_id, hold?.member_id].filter((id) => id !== undefined),
  });
}

/** @type {(problem: Problem, member: Member, loan?: Loan, hold?: Hold) => Promise<string>} */
async function whyNotLent(problem, member, loan, hold) {
  if (["member_not_found", "changed_meanwhile"].includes(problem.code)) {
    return t("{card} is no longer their card. Scan the card that they have now.", member);
  }
  if (problem.code === "copy_on_loan" && loan) {
    return `${problem.message} ${t("It is on card {card}.", loan)}`;
  }
  if (hold) {
    const values = { name: hold.name, date: day(hold.pickup_by) };
    return t("It is kept for {name} until {date}. Put it back on the hold shelf.", values);
  }
  if (!problem.objections.some(({ code }) => code === "balance_too_high")) return problem.message;
  const now = (await orNull(get(`/v1/members/${member.id}`))) ?? member;
  const detail = t("This member is over the limit for money owed: {owing}.", { owing: owing(now) });
  const objections = problem.objections.map((each) =>
    each.code === "balance_too_high" ? { code: "", detail } : each,
  );
  return new Problem(problem.status, { objections }).message;
}

/** @type {(member: Member, loan: Loan) => void} */
function noteAlreadyTheirs(member, loan) {
  const title = t("{name} already has this book", member);
  record({
    verb: t("Not lent"),
    subject: nameOf(loan),
    detail: title,
    tone: "plain",
    memberId: member.id,
  });
  showNotice({
    id: `theirs ${loan.id}`,
    tone: "question",
    title,
    text: t("{book} is due {date}.", { book: nameOf(loan), date: day(loan.due_on) }),
    steps: [
      { label: t("Return"), job: endLoan(loan) },
      { label: t("Renew"), job: renew({ loan }) },
    ],
    memberIds: [member.id],
  });
}

/** @type {(details: Return, answer: {loan: Loan | null, hold: Hold | null}) => Promise<void>} */
async function reportReturn({ barcode, returnDate }, { loan, hold }) {
  if (loan) {
    const detail = dotted(
      loan.card && t("Card {card}", loan),
      returnDate && t("dated {date}", { date: day(returnDate) }),
      loan.fine && t("fine {amount}", { amount: money(loan.fine) }),
    );
    const tone = loan.fine ? "warning" : "info";
    record({ verb: t("Returned"), subject: nameOf(loan), detail, tone, memberId: loan.member_id });
  } else if (!hold) {
    const subject = nameOf(await describeCopy(barcode));
    const detail = t("Nobody had it. Shelve it, or scan a card first to lend it.");
    record({ verb: t("Not out"), subject, detail, tone: "plain", memberId: null });
  }
  if (hold) announce(hold);
  else dropAnnouncement(barcode);
}

/** @type {(details: Return, problem: Problem) => Promise<void>} */
async function refuseReturn(details, problem) {
  const copy = await describeCopy(details.barcode);
  const again = { ...details, expect: details.expect ?? asShown(copy) };
  const steps = stepsAfter(problem, details.override, (override) =>
    takeBack({ ...again, override }),
  );
  if (typeof details.returnDate === "string" && problem.status !== 412 && !steps.length) {
    steps.push({ label: t("Return as of today"), job: takeBack({ ...again, returnDate: null }) });
  }
  refuse(nameOf(copy), { title: t("Not returned"), text: problem.message, steps });
}

/**
 * @param {Problem} problem
 * @param {string[] | undefined} lifted
 * @param {(override?: string[]) => Job} again
 * @returns {import("./notices.js").Step[]}
 */
function stepsAfter(problem, lifted, again) {
  if (problem.objections.length)
    return [{ label: t("Override"), job: again(problem.lifting(lifted)) }];
  return problem.status >= 500 ? [{ label: t("Try again"), job: again(lifted) }] : [];
}
