import { copyPath, get, getAll } from "../../shared/api.js";
import { t } from "../../shared/language.js";
import {
  badge,
  button,
  byline,
  panel,
  rowButton,
  subheading,
  twoLines,
} from "../../shared/parts.js";
import { address } from "../../shared/router.js";
import { actionsColumn, table } from "../../shared/table.js";
import { day, dotted, money } from "../../shared/words.js";
import { deleteBook, editBook, PLAIN_FORMAT } from "../forms/book.js";
import { addCopy, bringBack, editCopy, hasDetails, markLost, withdrawCopy } from "../forms/copy.js";
import { placeHold } from "../forms/hold.js";
import { showHistory } from "./history.js";
import { HOLD_COLUMNS, liveHolds } from "./holds.js";

/** @type {Record<CopyStatus, [string, import("../../shared/parts.js").Tone]>} */
const STATUSES = {
  available: [t("On the shelf"), "good"],
  on_loan: [t("On loan"), "info"],
  on_hold: [t("On the hold shelf"), "warning"],
  lost: [t("Lost"), "bad"],
  withdrawn: [t("Withdrawn"), "plain"],
};

/** @param {string} argument */
export async function bookScreen(argument) {
  const id = Number(argument);
  /** @type {[Book, Copy[], Hold[]]} */
  const [book, copies, holds] = await Promise.all([
    get(`/v1/books/${id}`),
    getAll(`/v1/books/${id}/copies`),
    liveHolds({ book_id: id }),
  ]);
  const member = {
    heading: t("Member"),
    cell: (/** @type {Hold} */ hold) => twoLines(hold.name, hold.card),
  };
  return panel(
    book.title,
    [
      rowButton(t("Edit"), book.title, () => editBook(book)),
      rowButton(t("Delete"), book.title, () => deleteBook(book)),
    ],
    byline(
      dotted(
        book.author,
        book.year,
        book.isbn && t("ISBN {isbn}", book),
        book.format !== PLAIN_FORMAT && book.format,
      ),
    ),
    book.other_titles.length &&
      byline(t("Also called: {titles}", { titles: dotted(...book.other_titles) })),
    book.series && byline(t("Series: {series}", book)),
    book.subjects.length &&
      byline(t("Subjects: {subjects}", { subjects: dotted(...book.subjects) })),
    subheading(
      t("Copies ({length})", copies),
      button(t("Add a copy"), () => addCopy(book)),
    ),
    table(copies, copyColumns(book, copies), { whenEmpty: t("No copies."), order: "barcode" }),
    subheading(
      t("Holds ({length})", holds),
      button(t("Place hold"), () => placeHold(book)),
    ),
    table(holds, [member, ...HOLD_COLUMNS], { whenEmpty: t("Nobody is waiting.") }),
  );
}

/** @type {(book: Book) => import("../../shared/table.js").Column<Copy>} */
const shelfColumn = (book) => ({
  heading: t("Shelf"),
  cell: ({ call_number, location, type, price, note, for_loan }) => [
    twoLines(
      dotted(location, call_number),
      dotted(type !== book.format && type, price !== null && money(price), note),
    ),
    !for_loan && badge(t("Not for loan"), "warning"),
  ],
});

/** @type {(book: Book, copies: Copy[]) => import("../../shared/table.js").Column<Copy>[]} */
const copyColumns = (book, copies) => [
  {
    heading: t("Barcode"),
    sort: "barcode",
    cell: ({ barcode }) =>
      twoLines(barcode, barcode === address().options.copy && badge(t("Just scanned"), "info")),
  },
  ...(copies.some((copy) => hasDetails(copy, book)) ? [shelfColumn(book)] : []),
  {
    heading: t("Status"),
    sort: "status",
    cell: ({ status, due_on }) =>
      twoLines(badge(...STATUSES[status]), due_on && t("due {date}", { date: day(due_on) })),
  },
  actionsColumn((copy) => {
    const { barcode, status } = copy;
    const shown = { ...copy, title: book.title };
    const isGone = status === "lost" || status === "withdrawn";
    return [
      isGone && rowButton(t("Bring back"), barcode, () => bringBack(shown)),
      !["on_loan", "withdrawn"].includes(status) &&
        rowButton(t("Withdraw"), barcode, () => withdrawCopy(shown)),
      !isGone && rowButton(t("Lost"), barcode, () => markLost(shown)),
      rowButton(t("Edit"), barcode, () => editCopy(shown, book)),
      rowButton(
        t("History"),
        barcode,
        () => showHistory(barcode, `${copyPath(barcode)}/history`),
        "reader",
      ),
    ];
  }),
];
