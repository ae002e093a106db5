import { patch, post, remove } from "../../shared/api.js";
import { showForm } from "../../shared/dialog.js";
import { changesTo, linesField, numberField, textField } from "../../shared/fields.js";
import { t } from "../../shared/language.js";
import { goTo } from "../../shared/router.js";

/** @param {Partial<Book>} book */
const bookFields = (book) => [
  textField("title", t("Title"), book.title, { required: true }),
  textField("author", t("Author"), book.author),
  textField("isbn", t("ISBN"), book.isbn, { scans: "isbn" }),
  numberField("year", t("Year"), book.year),
];

/** @type {(barcode: string | null, whenAdded: (book: Book & {barcodes: string[]}) => void) => void} */
export function addBook(barcode, whenAdded) {
  const hint = t("One line for each copy. Leave blank for one copy with a made-up barcode.");
  showForm({
    title: t("Add a book"),
    fields: [
      ...bookFields({}),
      linesField("barcodes", t("Barcodes"), barcode, { hint, scans: "barcode" }),
    ],
    save: async (values) => whenAdded(await post("/v1/books", values)),
  });
}

/** @param {Book} book */
export function editBook(book) {
  showForm({
    title: t("Edit this book"),
    fields: bookFields(book),
    save: (values) => patch(`/v1/books/${book.id}`, book, changesTo(book, values)),
  });
}

/** @param {Book} book */
export function deleteBook(book) {
  showForm({
    title: t("Delete this book?"),
    intro: t("{title} and its copies leave the catalogue for good.", book),
    submit: t("Delete"),
    save: () => remove(`/v1/books/${book.id}`, book).then(() => goTo("catalogue")),
  });
}
