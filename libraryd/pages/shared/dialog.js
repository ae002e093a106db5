import { controlOf, fieldViews, readAll } from "./fields.js";
import { t } from "./language.js";
import { mount, redraw } from "./page.js";
import { actions, all, button, errorLine } from "./parts.js";
import { messageOf, Problem } from "./problems.js";
import { refresh } from "./router.js";
import { html } from "./vendor/lit.js";

/** A page may set `footer`, to show in every dialog what has happened behind it since it opened. */
export const dialogs = { footer: /** @type {() => () => unknown} */ (() => () => null) };

export const openDialog = () => [...document.querySelectorAll("dialog[open]")].at(-1);

/** @type {(title: string, draw: () => unknown, style?: string) => HTMLDialogElement} */
export function showDialog(title, draw, style = "") {
  const dialog = Object.assign(document.createElement("dialog"), { className: style });
  const footer = dialogs.footer();
  dialog.ariaLabel = title;
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  mount(dialog, () => html`<h2>${title}</h2>${draw()}${footer()}`);
  dialog.showModal();
  return dialog;
}

/** Something to read. @type {(title: string, draw: () => unknown) => HTMLDialogElement} */
export function showReport(title, draw) {
  const close = html`
    <button type="button" autofocus @click=${() => dialog.close()}>${t("Close")}</button>`;
  const content = () => html`
    <div class="scrolling" tabindex="0" role="group" aria-label=${title}>${draw()}</div>
    ${actions(close)}`;
  const dialog = showDialog(title, content, "wide");
  return dialog;
}

/**
 * @typedef {object} Form
 * @property {string} title
 * @property {string | (() => unknown)} [intro] A function, if it can change while the form is open.
 * @property {import("./fields.js").Field[]} [fields]
 * @property {string} [submit]
 * @property {(values: Values) => Promise<unknown> | void} save After Override, the values also
 *   have `override`: the codes of the objections that were shown.
 * @property {unknown} [aside] Stands beside the buttons.
 * @property {string} [style]
 * @property {boolean} [isRequired] It cannot be cancelled.
 */

/** Stays open, with the reason, if `save` is refused. @param {Form} options */
export function showForm(options) {
  const { title, intro, fields = [], submit = t("Save"), save, aside, style, isRequired } = options;
  let isSaving = false;
  let error = "";
  /** @type {string[] | null} */
  let toLift = null;

  /** @param {string[]} [override] */
  async function trySaving(override) {
    if (isSaving) return;
    [isSaving, error, toLift] = [true, "", null];
    redraw();
    try {
      await save({ ...readAll(form, fields), ...(override && { override }) });
      dialog.close();
    } catch (problem) {
      error = messageOf(problem);
      if (problem instanceof Problem) explain(problem, override);
    }
    isSaving = false;
    refresh();
  }

  /** @type {(problem: Problem, lifted?: string[]) => void} */
  function explain(problem, lifted) {
    error = problem.inWordsOf(fields);
    if (problem.status === 412)
      error = t(
        "Someone has changed this meanwhile, so nothing was saved. Cancel, and open it again.",
      );
    if (problem.objections.length) toLift = problem.lifting(lifted);
    const paths = problem.errors.flatMap(({ field }) => field.split("."));
    const faulty = fields.find(({ name }) => paths.includes(name));
    if (faulty) controlOf(form, faulty.name).focus();
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    trySaving();
  }

  /** The objections were to the values as they stood. */
  function onInput() {
    toLift = null;
    redraw();
  }

  // A request on its way cannot be called back, so the form must not offer to.
  const draw = () => html`
    <form aria-busy=${isSaving} @submit=${onSubmit} @input=${onInput}>
      ${all(intro && html`<div>${typeof intro === "string" ? intro : intro()}</div>`)}
      ${fieldViews(fields)} ${errorLine(error)}
      ${actions(
        aside,
        !isRequired && button(t("Cancel"), () => isSaving || dialog.close(), { needs: "reader" }),
        toLift && button(t("Override"), () => trySaving(toLift ?? [])),
        html`<button class="primary">${submit}</button>`,
      )}
    </form>`;

  const dialog = showDialog(title, draw, style);
  const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
  if (isRequired) dialog.setAttribute("closedby", "none");
  dialog.addEventListener("cancel", (event) => (isSaving || isRequired) && event.preventDefault());
  if (fields.length) controlOf(form, fields[0].name).select?.();
  return dialog;
}
