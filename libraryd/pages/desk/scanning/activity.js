// The running list of what this desk has done.

import { h } from "../ui/dom.js";
import { badge, twoLines } from "../ui/parts.js";

const LINES_KEPT = 100;

export const activityList = h("ol.activity", { tabindex: 0, "aria-label": "Newest first" });

export function record(verb, subject, detail, tone = "good") {
  activityList.prepend(h("li", badge(verb, tone), h("div", twoLines(subject, detail))));
  activityList.children[LINES_KEPT]?.remove();
  echo(`${verb}: ${subject}. ${detail}`);
}

export function echo(text) {
  for (const line of document.querySelectorAll(".latest")) line.textContent = text;
}
