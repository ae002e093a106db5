// A form with a field for a card, a barcode or an ISBN takes scans for itself. What does not
// belong in the field is refused, and never lent or returned.

import { openDialog } from "../../shared/dialog.js";
import { t } from "../../shared/language.js";
import { record } from "./activity.js";
import { chime } from "./chime.js";
import { describeCopy, nameOf } from "./copies.js";
import { showNotice } from "./notices.js";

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
  /** @type {(detail: string) => void} */
  const refuse = (detail) => {
    record({
      verb: t("Refused"),
      subject: code,
      detail,
      tone: "bad",
      memberId: member?.id ?? null,
    });
    chime("refusal");
  };
  if (!field?.isConnected) {
    const text = t("It was scanned into a form that has closed. Scan it again.");
    refuse(text);
    showNotice({ title: t("“{code}” was not used", { code }), text });
    return;
  }
  const wants = field.dataset.scans;
  const isOwn = code === field.defaultValue;
  if (member && wants !== "borrower" && !isOwn) {
    return refuse(t("It is already the card of {name}.", member));
  }
  if (
    book &&
    !isOwn &&
    !(member && wants === "borrower") &&
    !(wants === "isbn" && ISBN.test(code))
  ) {
    return refuse(
      t("It is already the barcode of {book}. To lend or return it, close this form.", { book }),
    );
  }
  const lines = field.matches("textarea") && new Set([...field.value.split("\n"), code]);
  field.value = lines ? `${[...lines].filter(Boolean).join("\n")}\n` : code;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  const detail = member?.name ?? field.labels?.[0].textContent ?? "";
  record({
    verb: t("Entered"),
    subject: code,
    detail,
    tone: "plain",
    memberId: member?.id ?? null,
  });
}
