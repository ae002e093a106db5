// Lending, returning and renewing. Each refusal offers its next step, for the member that it
// was about, whoever is open by then.

import { copyPath, get, getAll, post } from "../server/api.js";
import { money } from "../ui/money.js";
import { day, dotted } from "../ui/words.js";
import { record } from "./activity.js";
import { showNotice } from "./notices.js";
import { queued } from "./queue.js";

export async function lend(member, barcode, override = false) {
  try {
    const loan = await post("/v1/loans", { card: member.card, barcode, override });
    record("Lent", loan.title, dotted(member.name, `due ${day(loan.due_on)}`));
  } catch (problem) {
    if (problem.code === "copy_on_loan") {
      const [loan] = (await get("/v1/loans", { barcode, status: "open" })).items;
      if (loan?.member_id === member.id) return noteAlreadyTheirs(member, loan);
      if (loan) problem.message += ` It is on card ${loan.card}.`;
    }
    if (problem.code === "copy_on_hold") {
      const hold = await holdKeeping((await get(copyPath(barcode))).book_id, barcode);
      if (hold) problem.message = `It is kept for ${hold.name} until ${day(hold.pickup_by)}.`;
      problem.message += " Put it back on the hold shelf.";
    }
    const steps = commonSteps(problem, (override) => lend(member, barcode, override));
    if (problem.code === "copy_on_loan" || problem.code === "copy_lost") {
      steps.push(["Return and lend", queued(() => returnAndLend(member, barcode))]);
    }
    refuse(`Not lent to ${member.name}`, await nameOfCopy(barcode), problem, steps);
  }
}

/** Gives the API's answer, or null if the return was refused. */
export async function takeBack(barcode, returnDate = null, override = false) {
  try {
    const answer = await post("/v1/returns", { barcode, returned_on: returnDate, override });
    await reportReturn(answer, barcode, returnDate);
    return answer;
  } catch (problem) {
    const steps = commonSteps(problem, (override) => takeBack(barcode, returnDate, override));
    if (returnDate && !steps.length)
      steps.push(["Return as of today", queued(() => takeBack(barcode))]);
    refuse("Not returned", await nameOfCopy(barcode), problem, steps);
    return null;
  }
}

/** By its id, since the copy may have gone out to someone else since the row was drawn. */
export async function endLoan(loan) {
  await reportReturn(await post(`/v1/loans/${loan.id}/return`), loan.barcode);
}

export async function renew(loan, override = false) {
  try {
    reportRenewal(await post(`/v1/loans/${loan.id}/renew`, { override }));
  } catch (problem) {
    refuse(
      "Not renewed",
      loan.title,
      problem,
      commonSteps(problem, (override) => renew(loan, override)),
    );
  }
}

export async function renewAll(member) {
  const { items } = await post(`/v1/members/${member.id}/renew`);
  for (const { loan, refusal } of items) {
    if (!refusal) reportRenewal(loan);
    else
      refuse("Not renewed", loan.title, { message: refusal.detail }, [
        ["Override", queued(() => renew(loan, true))],
      ]);
  }
}

/** For a copy that may have gone to a hold without being returned: a new one, or one passed on. */
export async function announceIfKept(bookId, barcode) {
  const hold = await holdKeeping(bookId, barcode);
  if (hold) announce(hold);
}

async function holdKeeping(bookId, barcode) {
  const holds = await getAll("/v1/holds", { book_id: bookId, status: "ready" });
  return holds.find((each) => each.barcode === barcode);
}

export async function nameOfCopy(barcode) {
  try {
    const copy = await get(copyPath(barcode));
    return `${(await get(`/v1/books/${copy.book_id}`)).title} (${barcode})`;
  } catch {
    return barcode; // enough to find the book by
  }
}

async function returnAndLend(member, barcode) {
  const answer = await takeBack(barcode);
  if (answer) await lend(member, barcode); // refused, with its reason, if someone else is waiting
}

function noteAlreadyTheirs(member, loan) {
  showNotice({
    tone: "question",
    title: `${member.name} already has this book`,
    text: `${loan.title} (${loan.barcode}) is due ${day(loan.due_on)}.`,
    steps: [
      ["Return", queued(() => endLoan(loan))],
      ["Renew", queued(() => renew(loan))],
    ],
  });
}

async function reportReturn({ loan, hold }, barcode, returnDate) {
  if (loan) {
    const dated = returnDate && `dated ${day(loan.returned_on)}`;
    const fine = loan.fine && `fine ${money(loan.fine)}`;
    const detail = dotted(loan.card && `Card ${loan.card}`, dated, fine);
    record("Returned", loan.title, detail, fine ? "warning" : "info");
  } else if (!hold) {
    record(
      "Not out",
      await nameOfCopy(barcode),
      "Nobody had it. To lend it, scan a card first.",
      "plain",
    );
  }
  if (hold) announce(hold);
}

function reportRenewal(loan) {
  record("Renewed", loan.title, `Now due ${day(loan.due_on)}`);
}

function announce(hold) {
  record("On hold", hold.title, `Kept for ${hold.name}`, "warning");
  showNotice({
    tone: "hold",
    title: `Keep for ${hold.name}`,
    text: `Put ${hold.title} (${hold.barcode}) on the hold shelf until ${day(hold.pickup_by)}.`,
    dismiss: "Done",
  });
}

function commonSteps(problem, repeat) {
  if (problem.canOverride) return [["Override", queued(() => repeat(true))]];
  return problem.status >= 500 ? [["Try again", queued(() => repeat(false))]] : [];
}

function refuse(title, subject, { message }, steps) {
  record("Refused", subject, title, "bad");
  showNotice({ title, text: `${subject}: ${message}`, steps });
}
