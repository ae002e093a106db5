import { t } from "../../shared/language.js";
import { badge, bookLink, panel, primaryButton, rowButton } from "../../shared/parts.js";
import { goTo } from "../../shared/router.js";
import { searchField } from "../../shared/search.js";
import { actionsColumn, longTable } from "../../shared/table.js";
import { addBook } from "../forms/book.js";
import { placeHold } from "../forms/hold.js";

/** @type {import("../../shared/table.js").Column<ListedBook>[]} */
const COLUMNS = [
  { heading: t("Title"), sort: "title", cell: (book) => bookLink(book.id, book.title) },
  { heading: t("Author"), sort: "author", cell: (book) => book.author },
  { heading: t("Year"), sort: "year", cell: (book) => book.year },
  {
    heading: t("Availability"),
    cell: (book) =>
      badge(
        book.copies ? t("{available} of {copies} on the shelf", book) : t("No copies."),
        book.available ? "good" : "plain",
      ),
  },
  actionsColumn((book) => [rowButton(t("Place hold"), book.title, () => placeHold(book))]),
];

export async function catalogueScreen() {
  const whenEmpty = t("No books yet. Add one, or import a file.");
  return panel(
    t("Catalogue"),
    primaryButton(t("Add a book"), () => addBook(null, (book) => goTo(`book/${book.id}`))),
    searchField(t("Search the catalogue"), t("Title, author, ISBN or barcode")),
    await longTable("/v1/books", {}, COLUMNS, { whenEmpty, order: "title" }),
  );
}
