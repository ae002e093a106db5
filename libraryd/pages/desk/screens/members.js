import { t } from "../../shared/language.js";
import { button, panel, primaryButton, valueIn } from "../../shared/parts.js";
import { address, setOptions } from "../../shared/router.js";
import { searchField } from "../../shared/search.js";
import { longTable } from "../../shared/table.js";
import { html } from "../../shared/vendor/lit.js";
import { owing } from "../../shared/words.js";
import { addMember, categoriesInUse } from "../forms/member.js";
import { openMember } from "../scanning/circulating.js";
import { queued } from "../scanning/queue.js";
import { cardBadges } from "./member.js";

/** @param {Member} member */
const open = (member) => queued(openMember({ member }))();

/** @type {import("../../shared/table.js").Column<Member>[]} */
const COLUMNS = [
  {
    heading: t("Name"),
    sort: "name",
    cell: (member) => [
      button(member.name, () => open(member), { style: "link", needs: "reader" }),
      ...cardBadges(member),
    ],
  },
  { heading: t("Card"), sort: "card", cell: (member) => member.card },
  { heading: t("Category"), sort: "category", cell: (member) => member.category },
  { heading: t("Money"), cell: (member) => (member.balance || member.accruing) && owing(member) },
];

export async function membersScreen() {
  const { category = "" } = address().options;
  const whenEmpty = category
    ? t("Nobody has this category.")
    : t("No members yet. Add one, or import a class list.");
  const [categories, results] = await Promise.all([
    categoriesInUse(),
    longTable("/v1/members", { category }, COLUMNS, { whenEmpty, order: "name" }),
  ]);
  const choices = categories.map(
    (each) =>
      html`<option value=${each.category} .selected=${each.category === category}>${each.category} (${each.members})</option>`,
  );
  /** @param {Event} event */
  const choose = (event) => setOptions({ category: valueIn(event), rows: null });
  return panel(
    t("Members"),
    primaryButton(t("Add a member"), () => addMember(undefined, open)),
    html`
      <div class="filters">
        ${searchField(t("Search members"), t("Any part of a name, a card or an email address"))}
        <select aria-label=${t("Category")} @input=${choose}>
          <option value="" .selected=${!category}>${t("All categories")}</option>${choices}
        </select>
      </div>`,
    results,
  );
}
