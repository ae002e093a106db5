// A field is {name, label, control, element, read}. `read` gives the value that the API takes.

import { h } from "./dom.js";
import { moneyToEdit, parseMoney } from "./money.js";

function field(name, label, control, read, hint) {
  const note = hint && h("span.hint", { id: `hint-${name}` }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  const element = h("div.field", h("label", h("span", label), control), note);
  return { name, label, control, element, read };
}

/** A blank is null. Options other than `hint` and `parse` become attributes. */
export function textField(name, label, value, { hint, parse = String, ...attributes } = {}) {
  const control = h("input", { value, autocomplete: "off", ...attributes });
  const read = () => (control.value.trim() ? parse(control.value.trim()) : null);
  return field(name, label, control, read, hint);
}

/** The scanner may fill this field: see scanning/fields.js. */
export function codeField(name, label, value, options) {
  return textField(name, label, value, { "data-scans": "codes", ...options });
}

export function numberField(name, label, value, options) {
  return textField(name, label, value, { type: "number", parse: Number, ...options });
}

export function moneyField(name, label, amount, options) {
  const value = Number.isInteger(amount) ? moneyToEdit(amount) : null;
  return textField(name, label, value, { inputmode: "decimal", parse: parseMoney, ...options });
}

export function linesField(name, label, { hint, ...attributes }) {
  const control = h("textarea", { rows: 3, ...attributes });
  const read = () => {
    const lines = control.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    return lines.length ? lines : null;
  };
  return field(name, label, control, read, hint);
}

export function choiceField(name, label, choices) {
  const options = Object.entries(choices).map(([value, text]) => new Option(text, value));
  const control = h("select", options);
  return field(name, label, control, () => control.value || null);
}

export function checkField(name, label, checked) {
  const control = h("input", { type: "checkbox", checked });
  return {
    name,
    label,
    control,
    element: h("label.check", control, label),
    read: () => control.checked,
  };
}

export function readAll(fields) {
  const readOne = ({ name, label, control, read }) => {
    try {
      return [name, read()];
    } catch (error) {
      control.focus();
      throw new RangeError(`${label} ${error.message}.`);
    }
  };
  return Object.fromEntries(fields.map(readOne));
}

/** Sending only what was edited keeps another desk's change to the other fields. */
export function changesTo(record, values) {
  return Object.fromEntries(
    Object.entries(values).filter(([name, value]) => value !== record[name]),
  );
}
