import { get } from "../../shared/api.js";
import { plural, t } from "../../shared/language.js";
import { empty } from "../../shared/parts.js";
import { html } from "../../shared/vendor/lit.js";
import { day } from "../../shared/words.js";

const DAYS = 30;

/** @param {number} count */
const loansInWords = (count) => plural(count, "{count} loan", "{count} loans");

/**
 * A list drawn as bars, so that a screen reader gets each figure.
 * @param {string} caption
 * @param {{when: string, loans: number}[]} counts
 * @param {string[]} axis
 */
export function chart(caption, counts, axis) {
  const most = Math.max(1, ...counts.map(({ loans }) => loans));
  // The content policy forbids a style attribute, but not the property.
  const bars = counts.map(({ when, loans }) => {
    const words = `${when}: ${loansInWords(loans)}`;
    return html`
      <li title=${words}>
        <span class="unseen">${words}</span>
        <div class="bar" aria-hidden="true" .style=${`height: ${(100 * loans) / most}%`}><span>${loans || ""}</span></div>
      </li>`;
  });
  return html`
    <figure class="chart">
      <figcaption>${caption}</figcaption>
      <ol>${bars}</ol>
      <div class="axis hint ${axis.length === counts.length ? "each" : ""}">${axis.map((text) => html`<span>${text}</span>`)}</div>
    </figure>`;
}

export async function loansChart() {
  /** @type {{items: {day: string, loans: number}[]}} */
  const { items } = await get("/v1/reports/loans-per-day", { days: DAYS });
  const total = items.reduce((sum, { loans }) => sum + loans, 0);
  if (!total) return empty(t("Nothing was lent in the last {days} days.", { days: DAYS }));
  return chart(
    t("{loans} in the last {days} days", { loans: loansInWords(total), days: DAYS }),
    items.map(({ day: date, loans }) => ({ when: day(date), loans })),
    [day(items[0].day), t("Today")],
  );
}
