import { record } from "../scanning/activity.js";
import { announceIfKept } from "../scanning/circulation.js";
import { desk } from "../scanning/state.js";
import { post, remove } from "../server/api.js";
import { showForm } from "../ui/dialog.js";
import { codeField } from "../ui/fields.js";
import { goTo } from "../ui/router.js";

export function placeHold(book) {
  const hint = desk.member && `${desk.member.card} is the card of ${desk.member.name}.`;
  showForm({
    title: "Place a hold",
    intro: book.title,
    fields: [
      codeField("card", "Card", desk.member?.card, { required: true, hint, "data-scans": "cards" }),
    ],
    submit: "Place hold",
    async save(values) {
      const hold = await post("/v1/holds", { ...values, book_id: book.id });
      record("Hold", hold.title, `${hold.name} is number ${hold.position} in line`, "info");
      goTo(`book/${book.id}`);
    },
  });
}

export function cancelHold(hold) {
  showForm({
    title: "Cancel this hold?",
    intro: `${hold.name} loses their place in line for ${hold.title}.`,
    submit: "Cancel the hold",
    async save() {
      await remove(`/v1/holds/${hold.id}`);
      record("Cancelled", hold.title, `The hold of ${hold.name}`, "plain");
      if (hold.barcode) await announceIfKept(hold.book_id, hold.barcode);
    },
  });
}
