// The annual report and the cash report.

import { get } from "../../shared/api.js";
import { download } from "../../shared/download.js";
import { dayChoice, filters } from "../../shared/filters.js";
import { locale, t } from "../../shared/language.js";
import {
  all,
  bookLink,
  button,
  byline,
  empty,
  errorLine,
  facts,
  hint,
  panel,
  subheading,
  tabs,
  twoLines,
} from "../../shared/parts.js";
import { address, setOptions } from "../../shared/router.js";
import { table } from "../../shared/table.js";
import { html } from "../../shared/vendor/lit.js";
import { day, dotted, here, money } from "../../shared/words.js";
import { library } from "../library.js";
import { printButton } from "../printing.js";
import { chart } from "./chart.js";
import { listTabs } from "./lists.js";

/** @typedef {{from: string, through: string}} Period */
/** @typedef {import("../../shared/table.js").Column<Values>} Column */

const MOST_MONTHS_NAMED = 13;
const TITLES_IN_FILE = 500;

const REPORTS = {
  annual: { title: t("Annual report"), draw: annual, monthsBefore: 11 },
  cash: { title: t("Cash"), draw: cash, monthsBefore: 0 },
};

/** @param {string} name */
export async function reportsScreen(name) {
  const chosen = name === "cash" ? name : "annual";
  const { title, draw, monthsBefore } = REPORTS[chosen];
  const { from = firstOfMonth(monthsBefore), through = here.today } = address().options;
  const period = { from, through };
  const isInOrder = from <= through;
  const titles = Object.entries(REPORTS).map(([each, { title }]) => [`reports/${each}`, title]);
  return [
    listTabs("reports"),
    tabs(t("Reports"), Object.fromEntries(titles), `reports/${chosen}`),
    panel(
      title,
      isInOrder && [chosen === "annual" && fileButton(period), printButton()],
      filters(
        dayChoice(t("First day"), from, (date) => setOptions({ from: date })),
        dayChoice(t("Last day"), through, (date) => setOptions({ through: date })),
      ),
      isInOrder
        ? [byline(dotted(library.policy.name, span(from, through))), await draw(period)]
        : errorLine(t("The last day is before the first.")),
    ),
  ];
}

/** @param {number} monthsBefore */
function firstOfMonth(monthsBefore) {
  const [year, month] = here.today.split("-").map(Number);
  return new Date(Date.UTC(year, month - 1 - monthsBefore)).toISOString().slice(0, 10);
}

/** @param {Intl.DateTimeFormatOptions} options */
const dates = (options) => new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" });

/** @type {(first: string, last: string) => string} */
const span = (first, last) =>
  dates({ dateStyle: "long" }).formatRange(new Date(first), new Date(last));

const figure = new Intl.NumberFormat(locale).format;

/** @param {Period} period */
function fileButton(period) {
  async function save() {
    const file = await get("/v1/reports/summary.csv", { ...period, titles: TITLES_IN_FILE });
    download(`report-${period.from}-${period.through}.csv`, file);
  }
  return button(t("Download CSV"), save, { needs: "reader" });
}

/** @param {Period} period */
async function annual(period) {
  const report = await get("/v1/reports/summary", period);
  const totals = [
    [t("Loans made"), report.loans],
    [t("Renewals"), report.renewals],
    [t("Returns"), report.returns],
    [t("Active members"), report.active_members],
    [t("Copies added"), report.copies_added],
    [t("Copies withdrawn"), report.copies_withdrawn],
  ].map(([name, count]) => [name, figure(count)]);
  const { members_from: first, members_through: last } = report;
  const reachesFurther =
    first < period.from || (last > period.through && period.through < here.today);
  const monthsNote = t("Active members, categories and groups are for whole months: {days}.", {
    days: span(first, last),
  });
  return html`<div class="report">${all(
    facts(totals, "totals"),
    reachesFurther && hint(monthsNote),
    report.loans ? [monthChart(report.by_month), rankings(report)] : empty(t("Nothing was lent.")),
  )}</div>`;
}

/** @param {{month: string, loans: number}[]} months */
function monthChart(months) {
  const [short, long] = [dates({ month: "short" }), dates({ month: "long", year: "numeric" })];
  const counts = months.map(({ month, loans }) => ({ when: long.format(new Date(month)), loans }));
  const axis =
    months.length > MOST_MONTHS_NAMED
      ? [counts[0].when, counts[counts.length - 1].when]
      : months.map(({ month }) => short.format(new Date(month)));
  return chart(t("Loans by month"), counts, axis);
}

/** What a library does not use is left out. @param {Values} report */
function rankings(report) {
  /** @type {(title: string, heading: string, name: string) => unknown} */
  const named = (title, heading, name) =>
    report[`by_${name}`].some((/** @type {Values} */ line) => line[name]) &&
    ranking(title, report[`by_${name}`], {
      heading,
      cell: (line) => line[name] ?? t("Others"),
    });
  const hasOthers = [report.by_category, report.by_group].some(
    (lines) => lines.length > 1 && Object.values(lines.at(-1)).includes(null),
  );
  return html`${all(
    named(t("Loans by category"), t("Category"), "category"),
    named(t("Loans by group"), t("Group"), "group"),
    hasOthers &&
      hint(t("“Others” are members with no category or group, and anyone who is alone in theirs.")),
    report.by_type.length > 1 && named(t("Loans by type"), t("Type"), "type"),
    ranking(t("Most borrowed"), report.by_title, {
      heading: t("Title"),
      cell: (line) => twoLines(bookLink(line.book_id, line.title), line.author),
    }),
  )}`;
}

/** @type {(title: string, lines: Values[], name: Column) => unknown} */
function ranking(title, lines, name) {
  const most = Math.max(...lines.map(({ loans }) => loans));
  /** @param {Values} line */
  const cell = ({ loans }) => html`
    <div class="share"><span>${figure(loans)}</span>
      <div><div class="bar" .style=${`width: ${(100 * loans) / most}%`}></div></div></div>`;
  const columns = [name, { heading: t("Loans made"), cell }];
  return html`<section class="ranking">${subheading(title)}${table(lines, columns)}</section>`;
}

const SUMS = {
  charged: t("Charged"),
  paid: t("Paid"),
  waived: t("Waived"),
  refunded: t("Refunded"),
};

/** @type {Column[]} */
const SUM_COLUMNS = Object.entries(SUMS).map(([name, heading]) => ({
  heading,
  cell: (line) => money(line[name]),
}));

/** @param {Period} period */
async function cash(period) {
  const report = await get("/v1/reports/cash", period);
  if (!report.by_day.length) return empty(t("No charges or payments."));
  const totals = Object.entries(SUMS).map(([name, heading]) => [heading, money(report[name])]);
  return html`<div class="report">${[
    facts([...totals, [t("Paid less refunded"), money(report.paid - report.refunded)]], "totals"),
    subheading(t("By who took it")),
    table(report.by_actor, [{ heading: t("Name"), cell: (line) => line.actor }, ...SUM_COLUMNS]),
    subheading(t("By day")),
    table(report.by_day, [{ heading: t("When"), cell: (line) => day(line.day) }, ...SUM_COLUMNS]),
    hint(t("What has been reversed since is left out.")),
  ]}</div>`;
}
