import { getAll } from "../../shared/api.js";
import { t } from "../../shared/language.js";
import { all, button, panel, primaryButton, valueIn } from "../../shared/parts.js";
import { address, setOptions } from "../../shared/router.js";
import { searchField } from "../../shared/search.js";
import { longTable } from "../../shared/table.js";
import { html } from "../../shared/vendor/lit.js";
import { dotted, owing } from "../../shared/words.js";
import { addMember, categoriesInUse } from "../forms/member.js";
import { asOfNow, printButton } from "../printing.js";
import { openMember } from "../scanning/circulating.js";
import { queued } from "../scanning/queue.js";
import { cardBadges } from "./member.js";
import { newPinsButton } from "./pins.js";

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

const GROUP = { heading: t("Group"), sort: "group", cell: (/** @type {Member} */ it) => it.group };
const WHOLE_GROUP = 1000; // so that a class prints whole

export async function membersScreen() {
  const { category, group } = address().options;
  const whenEmpty =
    category || group
      ? t("Nobody matches.")
      : t("No members yet. Add one, or import a class list.");
  const [categories, groups] = await Promise.all([categoriesInUse(), groupChoice()]);
  const columns = groups ? COLUMNS.toSpliced(2, 0, GROUP) : COLUMNS;
  return panel(
    dotted(t("Members"), group),
    [
      group && printButton(),
      group && newPinsButton(group),
      primaryButton(t("Add a member"), () => addMember(undefined, open)),
    ],
    html`
      <div class="filters">
        ${searchField(t("Search members"), t("Any part of a name, a card or an email address"))}
        ${all(groups, choice("category", t("Category"), t("All categories"), categories))}
      </div>`,
    await longTable("/v1/members", { category, group }, columns, {
      whenEmpty,
      order: "name",
      caption: dotted(t("Members"), group, category, asOfNow()),
      rows: group ? WHOLE_GROUP : undefined,
    }),
  );
}

/** Null in a library that has no groups. */
export async function groupChoice() {
  const groups = await getAll("/v1/reports/groups");
  const isNeeded = groups.length || address().options.group;
  return isNeeded ? choice("group", t("Group"), t("All groups"), groups) : null;
}

/** @type {(name: string, label: string, any: string, counts: Values[]) => unknown} */
function choice(name, label, any, counts) {
  const { options } = address();
  /** @param {Event} event */
  const choose = (event) => setOptions({ [name]: valueIn(event), rows: null, cursor: null });
  const choices = counts.map(
    (each) =>
      html`<option value=${each[name]} .selected=${each[name] === options[name]}>${each[name]} (${each.members})</option>`,
  );
  return html`<select aria-label=${label} @input=${choose}>
    <option value="" .selected=${!options[name]}>${any}</option>${choices}
  </select>`;
}
