import { get } from "../server/api.js";
import { h } from "../ui/dom.js";
import { empty } from "../ui/parts.js";
import { count, day } from "../ui/words.js";

const DAYS = 30;

/** A list drawn as bars, so that a screen reader gets each day's figure. */
export async function loansChart() {
  const { items } = await get("/v1/reports/loans-per-day", { days: DAYS });
  const total = items.reduce((sum, { loans }) => sum + loans, 0);
  if (!total) return empty(`Nothing was lent in the last ${DAYS} days.`);
  const most = Math.max(...items.map(({ loans }) => loans));
  const column = ({ day: date, loans }) => {
    const words = `${day(date)}: ${count(loans, "loan")}`;
    const bar = h("div.bar", { "aria-hidden": "true" }, h("span", loans || ""));
    bar.style.height = `${(100 * loans) / most}%`;
    return h("li", { title: words }, h("span.unseen", words), bar);
  };
  return h(
    "figure.chart",
    h("figcaption", `${count(total, "loan")} in the last ${DAYS} days`),
    h("ol", items.map(column)),
    h("div.axis.hint", h("span", day(items[0].day)), h("span", "Today")),
  );
}
