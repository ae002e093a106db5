// A form with a field for a card, a barcode or an ISBN takes scans for itself. What does not
// belong in the field is refused, and never lent or returned.

import { openDialog } from "../../shared/dialog.js";
import { t } from "../../shared/language.js";
import { record } from "./activity.js";
import { chime } from "./chime.js";
import { describeCopy, nameOf } from "./copies.js";
import { refuse } from "./notices.js";

const ISBN = /^97[89]\d{10}$/;

/** The field that has the focus, or else the one that such a code belongs in. @param {string} code */
export function fieldThatWants(code) {
  const fields = /** @type {HTMLInputElement[]} */ ([
    ...(openDialog()?.querySelectorAll("[data-scans]") ?? []),
  ]);
  const isFitting = (/** @type {HTMLInputElement} */ field) =>
    (field.dataset.scans === "isbn") === ISBN.test(code);
  return (
    fields.find((field) => field === document.activeElement) ?? fields.find(isFitting) ?? fields[0]
  );
}

/** @type {(field: HTMLInputElement | undefined, code: string, member?: Member, copy?: Copy) => Promise<void>} */
export async function fillOrRefuse(field, code, member, copy) {
  const book = copy && nameOf(await describeCopy(code));
  if (!field?.isConnected) {
    const text = t("It was scanned into a form that has closed. Scan it again.");
    return refuse(code, { title: t("“{code}” was not used", { code }), text });
  }
  const line = { subject: code, memberId: member?.id ?? null };
  const objection = objectionTo(field, code, member, book);
  if (objection) {
    record({ ...line, verb: t("Refused"), detail: objection, tone: "bad" });
    return chime("refusal");
  }
  const lines = field.matches("textarea") && new Set([...field.value.split("\n"), code]);
  field.value = lines ? `${[...lines].filter(Boolean).join("\n")}\n` : code;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  record({ ...line, verb: t("Entered"), detail: member?.name ?? labelOf(field), tone: "plain" });
}

/** @type {(field: HTMLInputElement, code: string, member?: Member, book?: string) => string | undefined} */
function objectionTo(field, code, member, book) {
  const wants = field.dataset.scans;
  const belongs =
    code === field.defaultValue ||
    (wants === "borrower" && member) ||
    (wants === "isbn" && ISBN.test(code));
  if (member && !belongs) return t("It is already the card of {name}.", member);
  if (book && !belongs) {
    return t("It is already the barcode of {book}. To lend or return it, close this form.", {
      book,
    });
  }
  const wouldReplace = field.matches("input") && field.value && field.value !== code;
  if (wouldReplace && field !== document.activeElement) {
    return t("To replace what is in {label}, click there first.", { label: labelOf(field) });
  }
}

/** @param {HTMLInputElement} field */
const labelOf = (field) => field.labels?.[0].textContent ?? "";
