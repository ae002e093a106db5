// The member's own loans, holds and money.

import { cancel, get, getAll, post } from "../shared/api.js";
import { holdStatus } from "../shared/books.js";
import { showForm } from "../shared/dialog.js";
import { t } from "../shared/language.js";
import {
  actions,
  badge,
  bookLink,
  button,
  byline,
  errorLine,
  panel,
  primaryButton,
  rowButton,
} from "../shared/parts.js";
import { actionsColumn, table } from "../shared/table.js";
import { day, dotted, moment, money, owing } from "../shared/words.js";
import { act, say } from "./acting.js";
import { askToSignIn, changePin, isSignedIn } from "./sign-in.js";

/** @type {Record<string, string>} */
const KINDS = {
  fine: t("Late fine"),
  lost_fee: t("Lost book"),
  charge: t("Charged"),
  payment: t("You paid"),
  waiver: t("Waived for you"),
  refund: t("Paid back to you"),
  correction: t("Corrected"),
};

export async function accountScreen() {
  if (!isSignedIn()) return invitation();
  /** @type {[Member, Loan[], Hold[], Entry[]]} */
  const [me, loans, holds, entries] = await Promise.all([
    get("/v1/me"),
    getAll("/v1/me/loans"),
    getAll("/v1/me/holds"),
    getAll("/v1/me/ledger"),
  ]);
  const validity = me.expires_on && t("valid until {date}", { date: day(me.expires_on) });
  return [
    panel(
      me.name,
      button(t("Change PIN"), () => changePin(me), { style: "quiet" }),
      byline(dotted(t("Card {card}", me), !me.expired && validity)),
      byline(owing(me)),
      me.blocked && errorLine(t("Your card is blocked. Please ask at the desk.")),
      me.expired && errorLine(t("Your card has expired. Please ask at the desk.")),
    ),
    panel(t("Loans ({length})", loans), [], table(loans, LOANS, { whenEmpty: t("Nothing out.") })),
    panel(t("Holds ({length})", holds), [], table(holds, HOLDS, { whenEmpty: t("No holds.") })),
    entries.length ? panel(t("Fines and payments"), [], table(entries.toReversed(), ENTRIES)) : "",
  ];
}

const invitation = () =>
  panel(
    t("My account"),
    [],
    byline(t("Sign in to see your loans and holds, and to renew.")),
    actions(primaryButton(t("Sign in"), askToSignIn)),
  );

/** @param {Loan} loan */
const renew = ({ id, title, due_on }) =>
  act(`renew ${id}`, async () => {
    const renewed = await post(`/v1/me/loans/${id}/renew`, { expect: { due_on } });
    return t("{title} is now due {date}.", { title, date: day(renewed.due_on) });
  });

/** @param {Hold} hold */
const cancelHold = (hold) =>
  showForm({
    title: t("Cancel this hold?"),
    intro: t("You will lose your place in line for {title}.", hold),
    submit: t("Cancel the hold"),
    save: () => cancel(`/v1/me/holds/${hold.id}`).then(() => say(t("Your hold is cancelled."))),
  });

const TITLE = {
  heading: t("Title"),
  isUnseen: true,
  cell: (/** @type {Loan | Hold} */ it) => bookLink(it.book_id, it.title),
};

/** @type {import("../shared/table.js").Column<Loan>[]} */
const LOANS = [
  TITLE,
  {
    heading: t("Due"),
    isUnseen: true,
    cell: ({ due_on, overdue, fine }) => [
      `${t("due {date}", { date: day(due_on) })} `,
      overdue && badge(dotted(t("Overdue"), fine && money(fine)), "bad"),
    ],
  },
  actionsColumn((loan) => [rowButton(t("Renew"), loan.title, () => renew(loan))]),
];

/** @type {import("../shared/table.js").Column<Hold>[]} */
const HOLDS = [
  TITLE,
  { heading: t("Status"), isUnseen: true, cell: holdStatus },
  actionsColumn((hold) => [rowButton(t("Cancel"), hold.title, () => cancelHold(hold))]),
];

/** @type {import("../shared/table.js").Column<Entry>[]} */
const ENTRIES = [
  { heading: t("Fines and payments"), isUnseen: true, cell: ({ kind }) => KINDS[kind] },
  { heading: t("When"), isUnseen: true, cell: ({ at }) => moment(at) },
  { heading: t("Amount"), isUnseen: true, cell: ({ amount }) => money(amount) },
];
