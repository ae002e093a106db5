import { get } from "../../shared/api.js";
import { plural, t } from "../../shared/language.js";
import { empty } from "../../shared/parts.js";
import { html } from "../../shared/vendor/lit.js";
import { day } from "../../shared/words.js";

const DAYS = 30;

/** @param {number} count */
const loansInWords = (count) => plural(count, "{count} loan", "{count} loans");

/** A list drawn as bars, so that a screen reader gets each day's figure. */
export async function loansChart() {
  /** @type {{items: {day: string, loans: number}[]}} */
  const { items } = await get("/v1/reports/loans-per-day", { days: DAYS });
  const total = items.reduce((sum, { loans }) => sum + loans, 0);
  if (!total) return empty(t("Nothing was lent in the last {days} days.", { days: DAYS }));
  const most = Math.max(...items.map(({ loans }) => loans));
  // The content policy forbids a style attribute, but not the property.
  const bars = items.map(({ day: date, loans }) => {
    const words = `${day(date)}: ${loansInWords(loans)}`;
    return html`
      <li title=${words}>
        <span class="unseen">${words}</span>
        <div class="bar" aria-hidden="true" .style=${`height: ${(100 * loans) / most}%`}><span>${loans || ""}</span></div>
      </li>`;
  });
  return html`
    <figure class="chart">
      <figcaption>${t("{loans} in the last {days} days", { loans: loansInWords(total), days: DAYS })}</figcaption>
      <ol>${bars}</ol>
      <div class="axis hint"><span>${day(items[0].day)}</span><span>${t("Today")}</span></div>
    </figure>`;
}
