import * as policyForms from "../forms/policy.js";
import { queued } from "../scanning/queue.js";
import { library } from "../server/library.js";
import { h } from "../ui/dom.js";
import { actions, button, facts, panel, rowButton, table } from "../ui/parts.js";
import { refresh } from "../ui/router.js";
import { day, dotted, spelledOut } from "../ui/words.js";

const { RULES, TERMS, ruleInWords } = policyForms;
const ZONE_DECLINED = "libraryd-zone-declined";

export function settingsView() {
  const { policy } = library;
  const editable = (title, edit, ...content) =>
    panel(title, button("Edit", edit, { about: title }), content);
  const rules = facts(RULES.map((rule) => [rule.label, ruleInWords(rule, policy[rule.name])]));
  const place = facts([
    ["Time zone", policy.timezone],
    ["Currency", policy.currency],
  ]);
  return [
    timeZoneOffer(),
    h(
      "div.columns.even",
      h("div.stack", editable("Lending rules", policyForms.editRules, rules)),
      h(
        "div.stack",
        closedDays(policy),
        categories(policy),
        editable("Time zone and currency", policyForms.editPlace, place),
      ),
    ),
  ];
}

/** A server in a container often runs on UTC, which ends the library's day at the wrong hour. */
export function timeZoneOffer() {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const { timezone } = library.policy;
  const pair = `${timezone} ${here}`;
  if (browserNameOf(timezone) === here || localStorage.getItem(ZONE_DECLINED) === pair) return null;
  const decline = () => {
    localStorage.setItem(ZONE_DECLINED, pair);
    refresh();
  };
  return h(
    "aside.notice.offer",
    h("p", `Due dates follow the time zone ${timezone}, but this device is in ${here}.`),
    actions(
      button(
        `Use ${here}`,
        queued(() => policyForms.savePolicy({ timezone: here })),
      ),
      button(`Keep ${timezone}`, decline, { style: "quiet" }),
    ),
  );
}

/** One zone can have two names, such as Asia/Kolkata and Asia/Calcutta. */
function browserNameOf(timeZone) {
  try {
    return Intl.DateTimeFormat(undefined, { timeZone }).resolvedOptions().timeZone;
  } catch {
    return timeZone; // newer than this browser
  }
}

function closedDays(policy) {
  const weekdays = policy.closed_weekdays.map(spelledOut).join(", ") || "None";
  const span = (run) => (run.length > 1 ? `${day(run[0])} to ${day(run.at(-1))}` : day(run[0]));
  const columns = {
    "Also closed": span,
    Actions: (run) =>
      actions(
        rowButton(
          "Remove",
          span(run),
          queued(() => policyForms.reopenDates(run)),
        ),
      ),
  };
  return panel(
    "Closed days",
    [
      button("Weekdays", policyForms.editClosedWeekdays),
      button("Add dates", policyForms.addClosedDates),
    ],
    facts([["Every week", weekdays]]),
    table(runsOf(policy.closed_dates), columns, "No holidays are set."),
  );
}

/** Sorted dates, grouped so that a fortnight's holiday is one line. */
function runsOf(dates) {
  const runs = [];
  for (const date of dates) {
    if (runs.at(-1)?.at(-1) === policyForms.dateAfter(date, -1)) runs.at(-1).push(date);
    else runs.push([date]);
  }
  return runs;
}

function categories(policy) {
  const differences = (terms) =>
    TERMS.filter((rule) => rule.name in terms).map(
      (rule) => `${rule.label}: ${ruleInWords(rule, terms[rule.name])}`,
    );
  const columns = {
    Category: ([name]) => name,
    "Own rules": ([, terms]) => dotted(...differences(terms)),
    Actions: ([name]) =>
      actions(
        rowButton("Edit", name, () => policyForms.editCategory(name)),
        rowButton(
          "Remove",
          name,
          queued(() => policyForms.removeCategory(name)),
        ),
      ),
  };
  const add = button("Add a category", () => policyForms.editCategory(null));
  return panel(
    "Categories",
    add,
    table(Object.entries(policy.categories), columns, "Everyone has the same rules."),
  );
}
