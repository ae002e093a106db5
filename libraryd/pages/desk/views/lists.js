// The lists that a desk prints.

import { getAll } from "../server/api.js";
import { library } from "../server/library.js";
import { h } from "../ui/dom.js";
import { money } from "../ui/money.js";
import { bookLink, empty, panel, primaryButton, subheading, table, twoLines } from "../ui/parts.js";
import { count, day } from "../ui/words.js";
import { loansChart } from "./chart.js";

const LISTS = {
  overdue: { title: "Overdue", path: "/v1/reports/overdue", draw: overdue },
  fetch: { title: "Copies to fetch", path: "/v1/reports/to-fetch", draw: toFetch },
  shelf: { title: "Hold shelf", path: "/v1/holds", query: { status: "ready" }, draw: holdShelf },
  chart: { title: "Loans per day", draw: loansChart },
};
const MOST_LINES = 2000; // some sixty printed pages
const BARCODES_SHOWN = 6;
const alphabetically = new Intl.Collator(undefined, { numeric: true }).compare;

export async function listsView(name) {
  const chosen = Object.hasOwn(LISTS, name) ? LISTS[name] : LISTS.overdue;
  const tabs = Object.entries(LISTS).map(([place, list]) =>
    h("a", { href: `#lists/${place}`, "aria-current": list === chosen && "page" }, list.title),
  );
  const date = h("p.byline", day(library.today, "long"));
  return [
    h("nav.tabs", { "aria-label": "Lists" }, tabs),
    panel(
      chosen.title,
      primaryButton("Print", () => print()),
      date,
      await (chosen.path ? drawLines(chosen) : chosen.draw()),
    ),
  ];
}

async function drawLines({ path, query, draw }) {
  const lines = await getAll(path, query, MOST_LINES);
  const warning = `This list is cut short: only its oldest ${count(MOST_LINES, "line")} are shown.`;
  return [lines.length > MOST_LINES && h("p.error", warning), draw(lines.slice(0, MOST_LINES))];
}

function overdue(lines) {
  if (!lines.length) return empty("Nothing is overdue.");
  const columns = {
    Member: (line) => twoLines(line.name, line.loan.card),
    Title: ({ loan }) => twoLines(bookLink(loan.book_id, loan.title), loan.barcode),
    Due: (line) => twoLines(day(line.loan.due_on), `${count(line.days_late, "day")} late`),
    Fine: ({ loan }) => loan.fine > 0 && money(loan.fine),
  };
  // The policy reads a category in any letter case, so "4b" and "4B" share a sheet.
  const groups = new Map();
  for (const line of lines.sort((a, b) => alphabetically(a.name, b.name))) {
    const key = line.category?.toLowerCase() ?? "";
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(line);
  }
  return [...groups]
    .sort(([a], [b]) => alphabetically(a, b))
    .map(([, group]) =>
      h(
        "section.sheet",
        subheading(`${group[0].category ?? "No category"} (${group.length})`),
        table(group, columns),
      ),
    );
}

function toFetch(lines) {
  const columns = {
    Title: (line) => twoLines(bookLink(line.book_id, line.title), line.author),
    "Copies to fetch": (line) => Math.min(line.waiting, line.barcodes.length),
    "Any of": ({ barcodes }) =>
      barcodes.slice(0, BARCODES_SHOWN).join(", ") + (barcodes[BARCODES_SHOWN] ? ", …" : ""),
  };
  const advice =
    lines.length > 0 &&
    h("p.hint", "Scan each copy as a return to keep it for whoever is first in line.");
  return [table(lines, columns, "Nobody is waiting for a book that is on the shelves."), advice];
}

function holdShelf(holds) {
  const columns = {
    "Kept for": (hold) => twoLines(hold.name, hold.card),
    Title: (hold) => twoLines(bookLink(hold.book_id, hold.title), hold.barcode),
    Until: (hold) => day(hold.pickup_by),
  };
  return table(
    holds.sort((a, b) => alphabetically(a.name, b.name)),
    columns,
    "The hold shelf is empty.",
  );
}
