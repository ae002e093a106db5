import { plural, t } from "../../shared/language.js";
import { redraw } from "../../shared/page.js";
import { actions, badge, button, facts, panel, rowButton, twoLines } from "../../shared/parts.js";
import { actionsColumn, table } from "../../shared/table.js";
import { html } from "../../shared/vendor/lit.js";
import { day, dotted } from "../../shared/words.js";
import { categoriesInUse } from "../forms/member.js";
import * as forms from "../forms/policy.js";
import { deviceZone, isDeviceZone } from "../forms/time-zones.js";
import { library, loadLibrary } from "../library.js";
import { staffPanel } from "./staff.js";

const ZONE_DECLINED = "libraryd-zone-declined";

/** @type {(label: string, act: () => unknown, about?: string) => unknown} */
const adminButton = (label, act, about) => button(label, act, { about, needs: "admin" });

export async function settingsScreen() {
  const [inUse, staff] = await Promise.all([categoriesInUse(), staffPanel(), loadLibrary(0)]);
  const { policy } = library;
  /** @type {(title: string, edit: (policy: Policy) => void, pairs: unknown[][]) => unknown} */
  const editable = (title, edit, pairs) =>
    panel(
      title,
      adminButton(t("Edit"), () => edit(policy), title),
      facts(pairs),
    );
  const rules = forms.RULES.map((rule) => [rule.label, forms.ruleInWords(rule, policy[rule.name])]);
  const place = [
    [t("Time zone"), policy.timezone.replaceAll("_", " ")],
    [t("Currency"), policy.currency],
  ];
  return () => html`
    ${timeZoneOffer()}
    <div class="columns even">
      <div class="stack">${editable(t("Lending rules"), forms.editRules, rules)}</div>
      <div class="stack">
        ${closedDays(policy)} ${categories(policy, inUse)}
        ${editable(t("Time zone and currency"), forms.editPlace, place)} ${staff}
      </div>
    </div>`;
}

/** A server in a container often runs on UTC, which ends the library's day at the wrong hour. */
export function timeZoneOffer() {
  const { policy } = library;
  const zones = { library: policy.timezone, device: deviceZone() };
  const pair = `${zones.library} ${zones.device}`;
  if (isDeviceZone(zones.library) || localStorage.getItem(ZONE_DECLINED) === pair) return null;
  function decline() {
    localStorage.setItem(ZONE_DECLINED, pair);
    redraw();
  }
  return html`
    <div class="notice offer" data-needs="admin">
      <p>${t("Due dates follow the time zone {library}, but this device is in {device}.", zones)}</p>
      ${actions(
        button(t("Use {device}", zones), () =>
          forms.savePolicy(policy, { timezone: zones.device }),
        ),
        button(t("Keep {library}", zones), decline, { style: "quiet" }),
      )}
    </div>`;
}

/** @param {Policy} policy */
function closedDays(policy) {
  const weekdays = policy.closed_weekdays.map((name) => forms.WEEKDAYS[name]).join(", ");
  /** @param {string[]} run */
  const span = (run) =>
    run.length > 1
      ? t("{first} to {last}", { first: day(run[0]), last: day(run[run.length - 1]) })
      : day(run[0]);
  /** @type {import("../../shared/table.js").Column<string[]>[]} */
  const columns = [
    { heading: t("Also closed"), cell: span },
    actionsColumn((run) => [
      rowButton(t("Remove"), span(run), () => forms.reopenDates(policy, run), "admin"),
    ]),
  ];
  return panel(
    t("Closed days"),
    [
      adminButton(t("Weekdays"), () => forms.editClosedWeekdays(policy)),
      adminButton(t("Add dates"), () => forms.addClosedDates(policy)),
    ],
    facts([[t("Every week"), weekdays || t("None")]]),
    table(runsOf(policy.closed_dates), columns, { whenEmpty: t("No holidays are set.") }),
  );
}

/** Sorted dates, grouped so that a fortnight's holiday is one line. @param {string[]} dates */
function runsOf(dates) {
  /** @type {string[][]} */
  const runs = [];
  for (const date of dates) {
    const last = runs.at(-1);
    if (last?.at(-1) === forms.dateAfter(date, -1)) last.push(date);
    else runs.push([date]);
  }
  return runs;
}

/** @type {(policy: Policy, inUse: {category: string, members: number}[]) => unknown} */
function categories(policy, inUse) {
  const suggestions = inUse.map(({ category }) => category);
  /** @param {string} name */
  function membersWith(name) {
    const matching = inUse.filter(({ category }) => forms.isSameCategory(category, name));
    const count = matching.reduce((sum, { members }) => sum + members, 0);
    return count
      ? plural(count, "{count} member", "{count} members")
      : badge(t("Nobody has it"), "warning");
  }
  /** @param {Values} terms */
  const differences = (terms) =>
    forms.TERMS.filter((rule) => rule.name in terms).map(
      (rule) => `${rule.label}: ${forms.ruleInWords(rule, terms[rule.name])}`,
    );
  /** @type {import("../../shared/table.js").Column<{name: string, terms: Values}>[]} */
  const columns = [
    { heading: t("Category"), sort: "name", cell: ({ name }) => twoLines(name, membersWith(name)) },
    { heading: t("Own rules"), cell: ({ terms }) => dotted(...differences(terms)) },
    actionsColumn(({ name }) => [
      rowButton(t("Edit"), name, () => forms.editCategory(policy, name, suggestions), "admin"),
      rowButton(t("Remove"), name, () => forms.removeCategory(policy, name), "admin"),
    ]),
  ];
  const rows = Object.entries(policy.categories).map(([name, terms]) => ({ name, terms }));
  return panel(
    t("Categories"),
    adminButton(t("Add a category"), () => forms.editCategory(policy, null, suggestions)),
    table(rows, columns, { whenEmpty: t("Everyone has the same rules."), order: "name" }),
  );
}
