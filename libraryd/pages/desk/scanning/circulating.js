// What scans do at the desk itself: they lend and return.

import { t } from "../../shared/language.js";
import { goTo } from "../../shared/router.js";
import { day } from "../../shared/words.js";
import { addBook } from "../forms/book.js";
import { addMember } from "../forms/member.js";
import { record } from "./activity.js";
import { dropNotice, refuse, showNotice } from "./notices.js";
import { answer, ask, circulate, moveOn } from "./questions.js";
import { enqueue, job } from "./queue.js";
import { kept } from "./state.js";

/** @typedef {import("./queue.js").Job} Job */

/** @type {import("./scans.js").Scans} */
export const circulating = {
  says() {
    const { member, questionId, isReturning, returnDate } = kept.desk;
    if (questionId)
      return ["unsure", t("Books are set aside until you answer below or scan a card.")];
    if (member) return ["lending", t("Lending to {name}", member)];
    if (returnDate === "")
      return ["unsure", t("Returned on needs a whole date, no later than today.")];
    if (returnDate) {
      return [
        "backdated",
        t("Returns are dated {date}, not today.", { date: day(returnDate, "long") }),
      ];
    }
    if (isReturning) return ["returning", t("Returning books as of today.")];
    return ["resting", t("Scan a card to lend. A book scanned now is returned.")];
  },

  onCopy({ barcode, note }) {
    showNote(barcode, note);
    return [circulate(kept.desk, barcode)];
  },

  onUnknown(code, id) {
    const title = t("Nothing matches “{text}”", { text: code });
    if (kept.desk.isReturning) {
      return refuse(code, {
        title,
        text: t("It is not a card or a barcode, so nothing was returned."),
      });
    }
    const text = t("It may be a new card, so books scanned next are set aside.");
    record({ verb: t("Unknown"), subject: code, detail: text, tone: "warning", memberId: null });
    const asked = kept.notices.find((notice) => notice.id === kept.desk.questionId);
    if (asked?.title === title) return; // people scan again when nothing seems to happen
    const steps = [
      { label: t("Add as a member"), job: addAsMember({ id, code }) },
      { label: t("Add as a book"), job: addAsBook({ id, code }) },
    ];
    ask({ id, title, text, steps });
  },
};

/** It shows until the next book is scanned, and stays in the running list.
 * @type {(barcode: string, note: string | null) => void} */
function showNote(barcode, note) {
  const id = "note on a copy";
  if (!note) return dropNotice(id);
  record({ verb: t("Note"), subject: barcode, detail: note, tone: "warning", memberId: null });
  showNotice({ id, tone: "question", title: t("Note on {barcode}", { barcode }), text: note });
}

/** @type {(details: {member: Member}) => Job} */
export const openMember = job("open", ({ member }) => {
  const detail = t("Card {card}", member);
  record({ verb: t("Opened"), subject: member.name, detail, tone: "plain", memberId: member.id });
  moveOn({ member });
  goTo("desk");
});

/** Closes the member, or leaves return mode. @type {(details: null) => Job} */
export const finish = job("finish", () => moveOn({}));

/** @type {(details: {id: string, code: string}) => Job} */
const addAsMember = job("add as a member", ({ id, code }) => {
  addMember(code, (member) => enqueue(answer({ id, member })));
});

/** @type {(details: {id: string, code: string}) => Job} */
const addAsBook = job("add as a book", ({ id, code }) => {
  const wasLending = kept.notices.find((notice) => notice.id === id)?.question?.before.member;
  addBook(code, ({ barcodes }) => {
    enqueue(answer({ id, first: wasLending && barcodes.includes(code) ? code : undefined }));
  });
});
