// Labelled controls above a list, which act as soon as they hold a valid value.

import { all } from "./parts.js";
import { html } from "./vendor/lit.js";

/** @param {unknown[]} controls */
export const filters = (...controls) =>
  html`<div class="filters labelled">${all(...controls)}</div>`;

/** @type {(choose: (value: string) => unknown) => (event: Event & {target: HTMLInputElement}) => unknown} */
export const onceValid =
  (choose) =>
  ({ target }) =>
    target.validity.valid && choose(target.value);

/** @type {(label: string, date: string, choose: (date: string) => unknown, latest?: string) => unknown} */
export const dayChoice = (label, date, choose, latest = "2999-12-31") =>
  html`<label>${label}
    <input type="date" required min="1900-01-01" max=${latest} value=${date} @input=${onceValid(choose)}></label>`;
