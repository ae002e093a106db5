import { activityList } from "../scanning/activity.js";
import { desk } from "../scanning/state.js";
import { h } from "../ui/dom.js";
import { facts, panel } from "../ui/parts.js";
import { memberPanel } from "./member.js";
import { timeZoneOffer } from "./settings.js";

export async function deskView() {
  const main = desk.member ? await memberPanel(desk.member.id) : guide();
  const recent = panel(
    "Just now",
    null,
    activityList,
    h("p.empty", "Loans and returns appear here."),
  );
  return [timeZoneOffer(), h("div.columns", main, recent)];
}

function guide() {
  const steps = [
    ["To lend", "Scan a card, then the books. The next card starts the next member."],
    ["To return", "Scan the books with no member open."],
    [
      "The book drop",
      ["Press ", h("kbd", "F2"), " for return mode, and set the day the books came back."],
    ],
    ["No card?", ["Type part of the name and press ", h("kbd", "Enter"), "."]],
    ["To finish", ["Press ", h("kbd", "Esc"), " to close a member or leave return mode."]],
  ];
  return panel(
    desk.isReturning ? "Returning books" : "No member is open",
    null,
    facts(steps, "guide"),
  );
}
