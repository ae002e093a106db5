import { fill, h } from "./dom.js";
import { readAll } from "./fields.js";
import { actions, button } from "./parts.js";
import { refresh } from "./router.js";

export function showDialog(title, content, style) {
  // The page behind a dialog is hidden from screen readers, so scans are echoed inside it.
  const echo = h("p.latest.hint", { role: "status" });
  const dialog = h("dialog", { class: style, "aria-label": title }, h("h2", title), content, echo);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Calls `save(values)`, and stays open with the reason if that is refused. */
export function showForm({ title, intro, fields = [], submit = "Save", save, style }) {
  const error = h("p.error", { role: "alert" });
  const cancel = button("Cancel", () => dialog.close());
  const override = button("Override", () => trySaving({ override: true }));
  const buttons = actions(cancel, override, h("button.primary", submit));
  const inputs = h(
    "div.fields",
    fields.map((field) => field.element),
  );
  const form = h("form", intro && h("p", intro), inputs, error, buttons);
  const dialog = showDialog(title, form, style);
  let isSaving = false;

  async function trySaving(extra) {
    if (isSaving) return;
    setSaving(true);
    fill(error);
    try {
      await save({ ...readAll(fields), ...extra });
      dialog.close();
      refresh();
    } catch (problem) {
      error.textContent = explain(problem, fields);
      override.hidden = !problem.canOverride;
    } finally {
      setSaving(false);
    }
  }

  // A request on its way cannot be called back, so the form must not offer to.
  function setSaving(value) {
    isSaving = cancel.disabled = value;
    form.ariaBusy = String(value);
  }

  override.hidden = true;
  fields[0]?.control.select?.();
  dialog.addEventListener("cancel", (event) => isSaving && event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    trySaving();
  });
}

/** Names each field as the form does, not as the API does. */
function explain(problem, fields) {
  if (!problem.errors?.length) return problem.message;
  const sentence = ({ field: path, message }) => {
    const field = fields.findLast(({ name }) => path.split(".").includes(name));
    field?.control.focus();
    return `${field?.label ?? path} ${message}.`;
  };
  return problem.errors.map(sentence).join(" ");
}
