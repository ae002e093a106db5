import {
  addCopy,
  deleteBook,
  editBook,
  markLost,
  relabelCopy,
  withdrawCopy,
} from "../forms/book.js";
import { placeHold } from "../forms/hold.js";
import { queued } from "../scanning/queue.js";
import { copyPath, get, getAll } from "../server/api.js";
import { h } from "../ui/dom.js";
import {
  actions,
  badge,
  button,
  panel,
  rowButton,
  subheading,
  table,
  twoLines,
} from "../ui/parts.js";
import { day, dotted } from "../ui/words.js";
import { showHistory } from "./history.js";
import { HOLD_COLUMNS } from "./member.js";

const STATUSES = {
  available: ["On the shelf", "good"],
  on_loan: ["On loan", "info"],
  on_hold: ["On the hold shelf", "warning"],
  lost: ["Lost", "bad"],
  withdrawn: ["Withdrawn", "plain"],
};

export async function bookView(id) {
  const book = await get(`/v1/books/${Number(id)}`);
  const [copies, ready, waiting] = await Promise.all([
    getAll(`/v1/books/${book.id}/copies`),
    getAll("/v1/holds", { book_id: book.id, status: "ready" }),
    getAll("/v1/holds", { book_id: book.id, status: "waiting" }),
  ]);
  const holds = [...ready, ...waiting];
  return panel(
    book.title,
    [
      rowButton("Edit", book.title, () => editBook(book)),
      rowButton("Delete", book.title, () => deleteBook(book)),
    ],
    h("p.byline", dotted(book.author, book.year, book.isbn && `ISBN ${book.isbn}`)),
    subheading(
      `Copies (${copies.length})`,
      button("Add a copy", () => addCopy(book)),
    ),
    table(copies, copyColumns(book), "No copies."),
    subheading(
      `Holds (${holds.length})`,
      button("Place hold", () => placeHold(book)),
    ),
    table(
      holds,
      { Member: (hold) => twoLines(hold.name, hold.card), ...HOLD_COLUMNS },
      "Nobody is waiting.",
    ),
  );
}

const copyColumns = ({ title }) => ({
  Barcode: (copy) => copy.barcode,
  Status: (copy) => [badge(...STATUSES[copy.status]), copy.due_on && ` due ${day(copy.due_on)}`],
  Actions: ({ barcode, status }) =>
    actions(
      !["on_loan", "withdrawn"].includes(status) &&
        rowButton("Withdraw", barcode, () => withdrawCopy(title, barcode)),
      !["lost", "withdrawn"].includes(status) &&
        rowButton("Lost", barcode, () => markLost(title, barcode)),
      rowButton("Relabel", barcode, () => relabelCopy(barcode)),
      rowButton(
        "History",
        barcode,
        queued(() => showHistory(barcode, `${copyPath(barcode)}/history`)),
      ),
    ),
});
