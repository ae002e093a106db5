// Each form changes the policy that was shown, and is refused if another desk has changed it since.

import { patch } from "../../shared/api.js";
import { showForm } from "../../shared/dialog.js";
import {
  changesTo,
  checkField,
  choiceField,
  dateField,
  moneyField,
  numberField,
  textField,
} from "../../shared/fields.js";
import { locale, t } from "../../shared/language.js";
import { Problem } from "../../shared/problems.js";
import { refresh } from "../../shared/router.js";
import { money } from "../../shared/words.js";
import { forgetLibrary } from "../library.js";
import { categoriesInUse } from "./member.js";
import { timeZoneChoices } from "./time-zones.js";

const DAY_MS = 86_400_000;
const LONGEST_CLOSURE_DAYS = 366;

/** @type {Record<string, string>} */
export const WEEKDAYS = {
  monday: t("Monday"),
  tuesday: t("Tuesday"),
  wednesday: t("Wednesday"),
  thursday: t("Thursday"),
  friday: t("Friday"),
  saturday: t("Saturday"),
  sunday: t("Sunday"),
};

/** @typedef {{name: string, label: string, isMoney?: boolean, whenBlank?: string}} Rule */

/** @type {Rule[]} The rules that a category may have its own values for. */
export const TERMS = [
  { name: "loan_days", label: t("Days per loan") },
  { name: "max_loans", label: t("Books at a time") },
  { name: "max_renewals", label: t("Renewals per loan") },
  { name: "grace_days", label: t("Days of grace") },
  { name: "fine_per_day", label: t("Fine per day"), isMoney: true },
  { name: "fine_cap", label: t("Highest fine per loan"), isMoney: true, whenBlank: t("No limit") },
  { name: "max_balance", label: t("Most a borrower may owe"), isMoney: true },
  { name: "lost_fee", label: t("Lost fee"), isMoney: true },
];

/** @type {Rule[]} */
export const RULES = [
  ...TERMS,
  { name: "hold_pickup_days", label: t("Days to collect a hold") },
  { name: "history_days", label: t("Days to keep who borrowed what"), whenBlank: t("Always") },
];

/** @type {(rule: Rule, value: number | null) => string | undefined} */
export function ruleInWords({ isMoney, whenBlank }, value) {
  if (value === null) return whenBlank;
  return isMoney ? money(value) : String(value);
}

/** @type {(policy: Policy, changes: Values) => Promise<void>} */
export async function savePolicy(policy, changes) {
  try {
    await patch("/v1/policy", policy, changesTo(policy, changes));
  } finally {
    forgetLibrary();
    refresh();
  }
}

/** @type {(rule: Rule, value: unknown, options: import("../../shared/fields.js").FieldOptions) => import("../../shared/fields.js").Field} */
const ruleField = ({ name, label, isMoney }, value, options) =>
  (isMoney ? moneyField : numberField)(name, label, value, options);

/** @param {Policy} policy */
export function editRules(policy) {
  showForm({
    title: t("Lending rules"),
    style: "two-columns",
    fields: RULES.map((rule) =>
      ruleField(rule, policy[rule.name], {
        required: !rule.whenBlank,
        placeholder: rule.whenBlank,
      }),
    ),
    save: (values) => savePolicy(policy, values),
  });
}

/** @param {Policy} policy */
export function editPlace(policy) {
  const names = new Intl.DisplayNames(locale, { type: "currency" });
  const currencies = [...new Set([...Intl.supportedValuesOf("currency"), policy.currency])].sort();
  showForm({
    title: t("Time zone and currency"),
    fields: [
      choiceField("timezone", t("Time zone"), policy.timezone, timeZoneChoices(policy.timezone), {
        hint: t("Type the first letters of a city to jump to it."),
      }),
      choiceField(
        "currency",
        t("Currency"),
        policy.currency,
        currencies.map((code) => [code, `${code} · ${names.of(code)}`]),
        { hint: t("Check the fines afterwards.") },
      ),
    ],
    save: (values) => savePolicy(policy, values),
  });
}

/** @param {Policy} policy */
export function editClosedWeekdays(policy) {
  showForm({
    title: t("Closed every week on"),
    fields: Object.entries(WEEKDAYS).map(([name, label]) =>
      checkField(name, label, policy.closed_weekdays.includes(name)),
    ),
    save: (closed) =>
      savePolicy(policy, { closed_weekdays: Object.keys(WEEKDAYS).filter((name) => closed[name]) }),
  });
}

/** @param {Policy} policy */
export function addClosedDates(policy) {
  showForm({
    title: t("Add closed days"),
    fields: [
      dateField("first", t("First day"), null, { required: true }),
      dateField("last", t("Last day"), null, { hint: t("Leave blank for a single day.") }),
    ],
    save: ({ first, last }) =>
      savePolicy(policy, {
        closed_dates: [...policy.closed_dates, ...datesBetween(first, last ?? first)],
      }),
  });
}

/** @type {(policy: Policy, dates: string[]) => Promise<void>} */
export const reopenDates = (policy, dates) =>
  savePolicy(policy, { closed_dates: policy.closed_dates.filter((date) => !dates.includes(date)) });

/** @type {(date: string, days: number) => string} */
export const dateAfter = (date, days) =>
  new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);

/** @type {(first: string, last: string) => string[]} */
function datesBetween(first, last) {
  const length = (Date.parse(last) - Date.parse(first)) / DAY_MS + 1;
  if (!(length >= 1 && length <= LONGEST_CLOSURE_DAYS)) {
    throw new RangeError(t("Last day must be within the year after the first."));
  }
  return Array.from({ length }, (_, days) => dateAfter(first, days));
}

/** The policy reads a category in any letter case. @type {(a: string, b: string) => boolean} */
export const isSameCategory = (a, b) => a.toLowerCase() === b.toLowerCase();

/** @type {(policy: Policy, oldName: string | null, suggestions: string[]) => void} */
export function editCategory(policy, oldName, suggestions) {
  const own = oldName ? policy.categories[oldName] : {};
  const others = without(policy.categories, oldName);
  /** @param {Rule} rule */
  const field = (rule) => {
    const whenBlank = own[rule.name] === null ? null : policy[rule.name];
    return ruleField(rule, own[rule.name], { placeholder: ruleInWords(rule, whenBlank) });
  };
  showForm({
    title: t("Rules for a category"),
    intro: t("A blank keeps the value shown in grey."),
    style: "two-columns",
    fields: [
      textField("category", t("Category"), oldName, { required: true, suggestions }),
      ...TERMS.map(field),
    ],
    async save({ category, override, ...values }) {
      if (Object.keys(others).some((name) => isSameCategory(name, category))) {
        throw new RangeError(t("That category has its own rules already."));
      }
      if (!override && category !== oldName) await checkInUse(category);
      const terms = Object.entries(values).filter(
        ([name, value]) => value !== null || own[name] === null,
      );
      await savePolicy(policy, {
        categories: { ...others, [category]: Object.fromEntries(terms) },
      });
    },
  });
}

/** @param {string} name */
async function checkInUse(name) {
  if ((await categoriesInUse()).some(({ category }) => isSameCategory(category, name))) return;
  const detail = t(
    "No member has the category “{name}”, so these rules would apply to nobody yet.",
    { name },
  );
  throw new Problem(409, { objections: [{ code: "category_unused", detail }] });
}

/** @type {(policy: Policy, name: string) => Promise<void>} */
export const removeCategory = (policy, name) =>
  savePolicy(policy, { categories: without(policy.categories, name) });

/** @type {(record: Values, unwanted: string | null) => Values} */
const without = (record, unwanted) =>
  Object.fromEntries(Object.entries(record).filter(([name]) => name !== unwanted));
