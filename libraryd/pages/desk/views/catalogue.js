import { addBook } from "../forms/book.js";
import { placeHold } from "../forms/hold.js";
import { searchableTable } from "../ui/paged.js";
import {
  actions,
  badge,
  bookLink,
  panel,
  primaryButton,
  rowButton,
  twoLines,
} from "../ui/parts.js";
import { goTo } from "../ui/router.js";
import { dotted } from "../ui/words.js";

export async function catalogueView() {
  const results = await searchableTable({
    path: "/v1/books",
    label: "Search the catalogue",
    placeholder: "Title, author, ISBN or barcode",
    scans: "search",
    whenEmpty: "No books yet. Add one, or import a file.",
    columns: {
      Title: (book) => twoLines(bookLink(book.id, book.title), dotted(book.author, book.year)),
      Availability: ({ available, copies }) =>
        badge(
          copies ? `${available} of ${copies} on the shelf` : "No copies",
          available ? "good" : "plain",
        ),
      Actions: (book) => actions(rowButton("Place hold", book.title, () => placeHold(book))),
    },
  });
  const add = () => addBook(null, (book) => goTo(`book/${book.id}`));
  return panel("Catalogue", primaryButton("Add a book", add), results);
}
