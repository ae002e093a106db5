// Some fields want a scan for themselves, and say so in `data-scans`: "codes" for a new barcode,
// card or ISBN, "cards" for a member's card, and "search". A borrower may still walk up and scan.

/** Fields that a borrower's card has interrupted: the books that follow are for the desk. */
const interrupted = new WeakSet();
document.addEventListener("focusin", (event) => interrupted.delete(event.target));

/** Gives "field", "desk", or "unsure" for a book that may follow a card which the field took. */
export function destinationOf(field, { member, copy }) {
  const wants = field.dataset.scans;
  if (interrupted.has(field)) return "desk";
  if (member && wants === "cards" && field.isConnected) return "field";
  if (member && !copy) {
    interrupted.add(field);
    field.blur();
    return "desk";
  }
  if (!field.isConnected) return copy ? "unsure" : "desk";
  return copy && field.value && wants !== "search" ? "unsure" : "field";
}

export function fillIn(field, code) {
  field.value = field.matches("textarea") ? `${field.value.trim()}\n${code}\n`.trimStart() : code;
  field.dispatchEvent(new Event("input"));
}
