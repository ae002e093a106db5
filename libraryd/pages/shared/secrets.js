// Fields for passwords and PINs, named so that a password manager knows what each is.

import { textField } from "./fields.js";
import { t } from "./language.js";

/** @typedef {import("./fields.js").Field} Field */

const SECRET = { type: "password", required: true, autocomplete: "current-password" };
const NEW = { autocomplete: "new-password" };

/** Spaces count.
 * @type {(name: string, label: string, options?: import("./fields.js").FieldOptions) => Field} */
export const secretField = (name, label, options) => ({
  ...textField(name, label, null, { ...SECRET, ...options }),
  read: (control) => control.value,
});

/** A new one, typed twice. @type {(name: string, label: string, hint: string) => Field[]} */
export function newSecretFields(name, label, hint) {
  const again = secretField("again", t("Once more"), NEW);
  again.read = ({ value, form }) => {
    if (value !== form?.[name].value) throw new RangeError(t("must be the same as above"));
  };
  return [secretField(name, label, { ...NEW, hint }), again];
}
