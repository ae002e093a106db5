import { markLost } from "../forms/book.js";
import { cancelHold } from "../forms/hold.js";
import { editMember, eraseMember } from "../forms/member.js";
import { settle } from "../forms/money.js";
import { endLoan, renew, renewAll } from "../scanning/circulation.js";
import { queued } from "../scanning/queue.js";
import { setDesk } from "../scanning/state.js";
import { get, getAll } from "../server/api.js";
import { library } from "../server/library.js";
import { h } from "../ui/dom.js";
import { money } from "../ui/money.js";
import {
  actions,
  badge,
  bookLink,
  button,
  panel,
  primaryButton,
  rowButton,
  subheading,
  table,
  twoLines,
} from "../ui/parts.js";
import { goTo } from "../ui/router.js";
import { count, day, dotted } from "../ui/words.js";
import { showHistory, showLedger } from "./history.js";

export async function memberPanel(id) {
  const member = await get(`/v1/members/${id}`);
  const { card, name } = member;
  const [loans, ready, waiting] = await Promise.all([
    getAll("/v1/loans", { card, status: "open" }),
    getAll("/v1/holds", { card, status: "ready" }),
    getAll("/v1/holds", { card, status: "waiting" }),
  ]);
  const buttons = [
    rowButton("Edit", name, () => editMember(member)),
    rowButton(
      "History",
      name,
      queued(() => showHistory(name, `/v1/members/${id}/history`)),
    ),
    rowButton("Erase", name, () => eraseMember(member)),
    button(
      "Finish",
      queued(() => setDesk()),
    ),
  ];
  const toCollect =
    ready.length > 0 && badge(`${count(ready.length, "hold")} to collect`, "warning");
  return panel(
    name,
    buttons,
    h(
      "p.byline",
      dotted(`Card ${card}`, member.category, member.email),
      cardBadges(member),
      toCollect,
    ),
    account(member),
    subheading(
      `Loans (${loans.length})`,
      loans.length > 0 &&
        button(
          "Renew all",
          queued(() => renewAll(member)),
        ),
    ),
    table(loans, LOAN_COLUMNS, "Nothing out. Scan a book to lend it."),
    subheading(
      `Holds (${ready.length + waiting.length})`,
      button("Find a book to hold", () => goTo("catalogue")),
    ),
    table(
      [...ready, ...waiting],
      { Title: (hold) => bookLink(hold.book_id, hold.title), ...HOLD_COLUMNS },
      "No holds.",
    ),
  );
}

export function cardBadges({ blocked, expires_on: expiry }) {
  const hasExpired = expiry && expiry < library.today;
  return [blocked && badge("Blocked", "bad"), hasExpired && badge(`Expired ${day(expiry)}`, "bad")];
}

export function balanceInWords({ balance }) {
  if (balance === 0) return "Nothing to pay";
  return balance > 0 ? `Owes ${money(balance)}` : `${money(-balance)} in credit`;
}

function account(member) {
  const { balance, accruing } = member;
  const running = accruing > 0 && `${money(accruing)} is building up on overdue books`;
  return h(
    "div.account",
    h("div", twoLines(h("strong", balanceInWords(member)), running)),
    actions(
      balance > 0 && primaryButton("Take payment", () => settle(member, "payments")),
      balance > 0 && button("Waive", () => settle(member, "waivers")),
      balance < 0 && button("Refund", () => settle(member, "refunds")),
      rowButton(
        "Account",
        member.name,
        queued(() => showLedger(member)),
      ),
    ),
  );
}

const LOAN_COLUMNS = {
  Title: (loan) =>
    twoLines(
      bookLink(loan.book_id, loan.title),
      dotted(loan.barcode, loan.renewals && count(loan.renewals, "renewal")),
    ),
  Due: (loan) => [
    h("div.unbroken", day(loan.due_on)),
    loan.overdue && badge(dotted("Overdue", loan.fine && money(loan.fine)), "bad"),
  ],
  Actions: (loan) =>
    actions(
      rowButton(
        "Renew",
        loan.title,
        queued(() => renew(loan)),
      ),
      rowButton(
        "Return",
        loan.title,
        queued(() => endLoan(loan)),
      ),
      rowButton("Lost", loan.title, () => markLost(loan.title, loan.barcode)),
    ),
};

export const HOLD_COLUMNS = {
  Status: (hold) =>
    hold.status === "ready"
      ? badge(`Ready until ${day(hold.pickup_by)}`, "warning")
      : `Number ${hold.position} in line`,
  Actions: (hold) =>
    actions(rowButton("Cancel", `${hold.title} for ${hold.name}`, () => cancelHold(hold))),
};
