// A row of a list has no version of its own. So the copy is read as its form opens, and the
// change also names the status and the loan that were shown.

import { copyPath, get, patch, post } from "../../shared/api.js";
import { showForm } from "../../shared/dialog.js";
import { textField } from "../../shared/fields.js";
import { t } from "../../shared/language.js";
import { record } from "../scanning/activity.js";
import { asShown, describeCopy, nameOf } from "../scanning/copies.js";
import { announce, dropAnnouncement, holdKeeping } from "../scanning/hold-shelf.js";

/** @typedef {import("../scanning/copies.js").ShownCopy} ShownCopy */

/** @param {Book} book */
export function addCopy(book) {
  const hint = t("Leave blank to have one made.");
  showForm({
    title: t("Add a copy"),
    intro: book.title,
    fields: [textField("barcode", t("Barcode"), null, { hint, scans: "barcode" })],
    save: async (values) => announceIfKept(await post(`/v1/books/${book.id}/copies`, values)),
  });
}

/** @param {ShownCopy} shown */
export async function relabelCopy({ barcode }) {
  const copy = await get(copyPath(barcode));
  showForm({
    title: t("Relabel {barcode}", copy),
    fields: [textField("barcode", t("New barcode"), null, { required: true, scans: "barcode" })],
    save: (values) => patch(copyPath(barcode), copy, values),
  });
}

/** @param {ShownCopy} shown */
export async function markLost(shown) {
  const isBorrowerUnknown = shown.status === "on_loan" && !shown.loan;
  const loan = isBorrowerUnknown ? (await describeCopy(shown.barcode)).loan : shown.loan;
  const values = { book: nameOf(shown), card: loan?.card };
  await changeStatus({ ...shown, loan }, "lost", t("Lost"), {
    title: t("Mark this copy lost?"),
    intro: loan
      ? t(
          "Card {card} is charged the lost fee for {book}. Returning it takes the fee back.",
          values,
        )
      : t("{book} can then no longer be lent.", values),
    submit: t("Mark lost"),
  });
}

/** @param {ShownCopy} shown */
export const withdrawCopy = (shown) =>
  changeStatus(shown, "withdrawn", t("Withdrawn"), {
    title: t("Withdraw this copy?"),
    intro: t("{book} can then no longer be lent.", { book: nameOf(shown) }),
    submit: t("Withdraw"),
  });

/** @param {ShownCopy} shown */
export const bringBack = (shown) =>
  changeStatus(shown, "available", t("Brought back"), {
    title: t("Bring this copy back?"),
    intro: t("{book} can then be lent again, and any lost fee is taken back.", {
      book: nameOf(shown),
    }),
    submit: t("Bring back"),
  });

/**
 * @param {ShownCopy} shown
 * @param {CopyStatus} status
 * @param {string} verb
 * @param {{title: string, intro: string, submit: string}} words
 */
async function changeStatus(shown, status, verb, words) {
  const path = copyPath(shown.barcode);
  const copy = await get(path);
  showForm({
    ...words,
    async save() {
      const changed = await patch(path, copy, { status, expect: asShown(shown) });
      record({ verb, subject: nameOf(shown), detail: "", tone: "warning", memberId: null });
      dropAnnouncement(shown.barcode);
      await announceIfKept(changed);
    },
  });
}

/** @param {Copy} copy */
async function announceIfKept(copy) {
  const hold = copy.status === "on_hold" && (await holdKeeping(copy));
  if (hold) announce(hold);
}
