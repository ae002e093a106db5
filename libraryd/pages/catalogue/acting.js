// What a member's buttons do, and the one line that says how it went.

import { isReconnecting } from "../shared/api.js";
import { t } from "../shared/language.js";
import { redraw } from "../shared/page.js";
import { all } from "../shared/parts.js";
import { messageOf } from "../shared/problems.js";
import { refresh } from "../shared/router.js";
import { html } from "../shared/vendor/lit.js";

let said = { text: "", isBad: false };
const underWay = new Set();

/** @param {string} text */
export function say(text, isBad = false) {
  said = { text, isBad };
  redraw();
}

addEventListener("hashchange", () => say(""));

/**
 * Pressing again before the answer is drawn asks for nothing more.
 * @param {string} name
 * @param {() => Promise<string>} change Gives the words for its success.
 */
export async function act(name, change) {
  if (underWay.has(name)) return;
  underWay.add(name);
  await change().then(say, (error) => say(messageOf(error), true));
  await refresh();
  underWay.delete(name);
}

export function lastSaid() {
  const away = { text: t("The library is not answering. Still trying…"), isBad: true };
  const { text, isBad } = isReconnecting() ? away : said;
  return html`<div id="said" role="status">${all(text && html`<p class=${isBad ? "error" : ""}>${text}</p>`)}</div>`;
}
