// Looking back: who did what, and a member's money.

import { reverseEntry } from "../forms/money.js";
import { getAll } from "../server/api.js";
import { showDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { money } from "../ui/money.js";
import { pagedTable } from "../ui/paged.js";
import { actions, button, rowButton, table, twoLines } from "../ui/parts.js";
import { dotted, moment, spelledOut } from "../ui/words.js";

const when = (event) => twoLines(h("span.unbroken", moment(event.at)), `by ${event.actor}`);

const EVENT_COLUMNS = {
  When: when,
  What: ({ action, overrode }) =>
    twoLines(
      spelledOut(action),
      overrode.length > 0 && `Overrode: ${overrode.map(spelledOut).join(", ")}`,
    ),
  Book: (event) => twoLines(event.title, event.barcode),
  Card: (event) => event.card,
};

export async function showHistory(subject, path) {
  showReport(
    dotted("History", subject),
    await pagedTable(path, {}, EVENT_COLUMNS, "Nothing has happened yet."),
  );
}

export async function showLedger(member) {
  const [entries, loans] = await Promise.all([
    getAll(`/v1/members/${member.id}/ledger`),
    getAll("/v1/loans", { card: member.card }),
  ]);
  const titles = new Map(loans.map((loan) => [loan.id, loan.title]));
  const reverse = (entry) => {
    dialog.close();
    reverseEntry(member, entry);
  };
  const columns = {
    When: when,
    What: (entry) => twoLines(spelledOut(entry.kind), dotted(titles.get(entry.loan_id), entry.note)),
    Amount: (entry) => money(entry.amount),
    Actions: (entry) =>
      entry.kind !== "correction" &&
      actions(
        rowButton("Reverse", `${spelledOut(entry.kind)} ${money(entry.amount)}`, () =>
          reverse(entry),
        ),
      ),
  };
  const dialog = showReport(
    dotted("Account", member.name),
    table(entries.reverse(), columns, "No charges or payments."),
  );
}

function showReport(title, content) {
  const close = button("Close", () => dialog.close());
  close.autofocus = true;
  const dialog = showDialog(
    title,
    [h("div.scrolling", { tabindex: 0 }, content), actions(close)],
    "wide",
  );
  return dialog;
}
