import { t } from "../../shared/language.js";
import { redraw } from "../../shared/page.js";
import { actions, button, facts, panel, rowButton } from "../../shared/parts.js";
import { actionsColumn, table } from "../../shared/table.js";
import { html } from "../../shared/vendor/lit.js";
import { day } from "../../shared/words.js";
import { moveDueDates } from "../forms/due-dates.js";
import { categoriesInUse } from "../forms/member.js";
import { editNotices, NOTICE_LABELS } from "../forms/notices.js";
import * as forms from "../forms/policy.js";
import { deviceZone, isDeviceZone } from "../forms/time-zones.js";
import { library, loadLibrary } from "../library.js";
import { staffPanel } from "./staff.js";
import { ownTermsPanel, resultingTerms } from "./terms.js";

const ZONE_DECLINED = "libraryd-zone-declined";

/** @type {(label: string, act: () => unknown, about?: string) => unknown} */
const adminButton = (label, act, about) => button(label, act, { about, needs: "admin" });

export async function settingsScreen() {
  const [resulting, staff, inUse] = await Promise.all([
    resultingTerms(),
    staffPanel(),
    categoriesInUse(),
    loadLibrary(0),
  ]);
  const { policy } = library;
  /** @type {(title: string, edit: (policy: Policy) => void, pairs: unknown[][]) => unknown} */
  const editable = (title, edit, pairs) =>
    panel(
      title,
      adminButton(t("Edit"), () => edit(policy), title),
      facts(pairs),
    );
  const rules = forms.RULES.filter(({ name, isRare }) => !isRare || policy[name] !== null).map(
    (rule) => [rule.label, forms.ruleInWords(rule, policy[rule.name])],
  );
  const notices = [
    ...(policy.name ? [[NOTICE_LABELS.name, policy.name]] : []),
    [NOTICE_LABELS.due_soon_days, policy.notices.due_soon_days ?? t("None")],
    [NOTICE_LABELS.overdue_days, policy.notices.overdue_days.join(", ") || t("None")],
  ];
  const place = [
    [t("Time zone"), policy.timezone.replaceAll("_", " ")],
    [t("Currency"), policy.currency],
  ];
  return () => html`
    ${timeZoneOffer()}
    <div class="columns even">
      <div class="stack">${editable(t("Lending rules"), forms.editRules, rules)}
        ${editable(t("Notices"), editNotices, notices)}</div>
      <div class="stack">
        ${closedDays(policy)} ${ownTermsPanel(policy, inUse)} ${resulting}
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
      button(t("Move due dates"), moveDueDates),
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
