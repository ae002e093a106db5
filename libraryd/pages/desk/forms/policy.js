import { get, patch } from "../server/api.js";
import { library } from "../server/library.js";
import { showForm } from "../ui/dialog.js";
import { changesTo, checkField, moneyField, numberField, textField } from "../ui/fields.js";
import { money } from "../ui/money.js";
import { spelledOut } from "../ui/words.js";

const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_MS = 86_400_000;
const LONGEST_CLOSURE_DAYS = 366;

/** The rules that a category may have its own values for. */
export const TERMS = [
  { name: "loan_days", label: "Days per loan" },
  { name: "max_loans", label: "Books at a time" },
  { name: "max_renewals", label: "Renewals per loan" },
  { name: "grace_days", label: "Days of grace" },
  { name: "fine_per_day", label: "Fine per day", isMoney: true },
  { name: "fine_cap", label: "Highest fine per loan", isMoney: true, whenBlank: "No limit" },
  { name: "max_balance", label: "Most a borrower may owe", isMoney: true },
  { name: "lost_fee", label: "Lost fee", isMoney: true },
];

export const RULES = [
  ...TERMS,
  { name: "hold_pickup_days", label: "Days to collect a hold" },
  { name: "history_days", label: "Days to keep who borrowed what", whenBlank: "Always" },
];

export function ruleInWords({ isMoney, whenBlank }, value) {
  if (value === null) return whenBlank;
  return isMoney ? money(value) : String(value);
}

export const savePolicy = (changes) => patch("/v1/policy", changes);

/** The API replaces a list whole, so it is read again first: another desk may have changed it. */
async function amend(name, change) {
  await savePolicy({ [name]: change((await get("/v1/policy"))[name]) });
}

function ruleField(rule, value, options) {
  return (rule.isMoney ? moneyField : numberField)(rule.name, rule.label, value, {
    min: 0,
    ...options,
  });
}

function editFields(title, fields, options) {
  const { policy } = library;
  showForm({ title, fields, save: (values) => savePolicy(changesTo(policy, values)), ...options });
}

export function editRules() {
  const field = (rule) =>
    ruleField(rule, library.policy[rule.name], {
      required: !rule.whenBlank,
      placeholder: rule.whenBlank,
    });
  editFields("Lending rules", RULES.map(field), { style: "two-columns" });
}

export function editPlace() {
  const { timezone, currency } = library.policy;
  editFields("Time zone and currency", [
    textField("timezone", "Time zone", timezone, { required: true, hint: "Such as Europe/Paris." }),
    textField("currency", "Currency", currency, {
      required: true,
      hint: "Such as EUR. Check the fines afterwards.",
    }),
  ]);
}

export function editClosedWeekdays() {
  showForm({
    title: "Closed every week on",
    fields: WEEKDAYS.map((name) =>
      checkField(name, spelledOut(name), library.policy.closed_weekdays.includes(name)),
    ),
    save: (closed) => savePolicy({ closed_weekdays: WEEKDAYS.filter((name) => closed[name]) }),
  });
}

export function addClosedDates() {
  showForm({
    title: "Add closed days",
    fields: [
      textField("first", "First day", null, { type: "date", required: true }),
      textField("last", "Last day", null, { type: "date", hint: "Leave blank for a single day." }),
    ],
    save: ({ first, last }) =>
      amend("closed_dates", (dates) => [...dates, ...datesBetween(first, last ?? first)]),
  });
}

export function reopenDates(reopened) {
  return amend("closed_dates", (dates) => dates.filter((date) => !reopened.includes(date)));
}

export const dateAfter = (date, days) =>
  new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);

function datesBetween(first, last) {
  const length = (Date.parse(last) - Date.parse(first)) / DAY_MS + 1;
  if (!(length >= 1 && length <= LONGEST_CLOSURE_DAYS)) {
    throw new RangeError("Last day must be within the year after the first.");
  }
  return Array.from({ length }, (_, days) => dateAfter(first, days));
}

export function editCategory(oldName) {
  const own = oldName ? library.policy.categories[oldName] : {};
  const field = (rule) => {
    const whenBlank = own[rule.name] === null ? null : library.policy[rule.name];
    return ruleField(rule, own[rule.name], { placeholder: ruleInWords(rule, whenBlank) });
  };
  showForm({
    title: "Rules for a category",
    intro: "A blank keeps the value shown in grey.",
    style: "two-columns",
    fields: [textField("category", "Category", oldName, { required: true }), ...TERMS.map(field)],
    save: ({ category, ...values }) =>
      amend("categories", (all) => {
        if (category !== oldName && Object.hasOwn(all, category)) {
          throw new RangeError("That category has its own rules already.");
        }
        const terms = Object.entries(values).filter(
          ([name, value]) => value !== null || own[name] === null,
        );
        return { ...without(all, oldName), [category]: Object.fromEntries(terms) };
      }),
  });
}

export const removeCategory = (name) => amend("categories", (all) => without(all, name));

const without = (record, unwanted) =>
  Object.fromEntries(Object.entries(record).filter(([name]) => name !== unwanted));
