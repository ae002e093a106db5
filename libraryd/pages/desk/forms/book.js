import { record } from "../scanning/activity.js";
import { announceIfKept } from "../scanning/circulation.js";
import { copyPath, patch, post, remove } from "../server/api.js";
import { showForm } from "../ui/dialog.js";
import { changesTo, codeField, linesField, numberField, textField } from "../ui/fields.js";
import { goTo } from "../ui/router.js";

function bookFields(book) {
  return [
    textField("title", "Title", book.title, { required: true }),
    textField("author", "Author", book.author),
    codeField("isbn", "ISBN", book.isbn),
    numberField("year", "Year", book.year),
  ];
}

export function addBook(barcode, whenAdded) {
  const hint = "One line for each copy. Leave blank for one copy with a made-up barcode.";
  const barcodes = linesField("barcodes", "Barcodes", { hint, "data-scans": "codes" });
  barcodes.control.value = barcode ?? "";
  showForm({
    title: "Add a book",
    fields: [...bookFields({}), barcodes],
    save: async (values) => whenAdded(await post("/v1/books", values)),
  });
}

export function editBook(book) {
  showForm({
    title: "Edit this book",
    fields: bookFields(book),
    save: (values) => patch(`/v1/books/${book.id}`, changesTo(book, values)),
  });
}

export function deleteBook(book) {
  showForm({
    title: "Delete this book?",
    intro: `${book.title} and its copies leave the catalogue for good.`,
    submit: "Delete",
    save: () => remove(`/v1/books/${book.id}`).then(() => goTo("catalogue")),
  });
}

export function addCopy(book) {
  showForm({
    title: "Add a copy",
    intro: book.title,
    fields: [codeField("barcode", "Barcode", null, { hint: "Leave blank to have one made." })],
    async save(values) {
      const copy = await post(`/v1/books/${book.id}/copies`, values);
      if (copy.status === "on_hold") await announceIfKept(book.id, copy.barcode);
    },
  });
}

export function relabelCopy(barcode) {
  showForm({
    title: `Relabel ${barcode}`,
    fields: [codeField("barcode", "New barcode", null, { required: true })],
    save: (values) => patch(copyPath(barcode), values),
  });
}

export function markLost(title, barcode) {
  showForm({
    title: "Mark this copy lost?",
    intro: `If ${title} (${barcode}) is out, its borrower is charged the lost fee. Returning it takes the fee back.`,
    submit: "Mark lost",
    async save() {
      await patch(copyPath(barcode), { status: "lost" });
      record("Lost", title, barcode, "warning");
    },
  });
}

export function withdrawCopy(title, barcode) {
  showForm({
    title: "Withdraw this copy?",
    intro: `${title} (${barcode}) can then no longer be lent.`,
    submit: "Withdraw",
    save: () => patch(copyPath(barcode), { status: "withdrawn" }),
  });
}
