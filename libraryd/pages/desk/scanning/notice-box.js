import { actions } from "../../shared/parts.js";
import { html } from "../../shared/vendor/lit.js";

/** @type {(tone: string, title: string, content: unknown, buttons: unknown[]) => unknown} */
export const noticeBox = (tone, title, content, buttons) => html`
  <article class="notice ${tone}">
    <div role="alert"><h2>${title}</h2> ${content}</div>
    ${actions(...buttons)}
  </article>`;
