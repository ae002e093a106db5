import { showForm } from "../shared/dialog.js";
import { textField } from "../shared/fields.js";
import { t } from "../shared/language.js";
import { button, errorLine, languageSwitch } from "../shared/parts.js";
import { session, signIns, signOut, useKey } from "../shared/session.js";
import { html } from "../shared/vendor/lit.js";
import { forgetLibrary, library } from "./library.js";
import { kept } from "./scanning/state.js";

export function startSignIn() {
  signIns.addEventListener("needed", askForKey);
}

function askForKey() {
  let isSignedIn = false;
  const refused = t("Your key no longer works. Sign in with another to carry on.");
  const dialog = showForm({
    title: t("Sign in to the library desk"),
    intro: () => html`${errorLine(session.wasRefused ? refused : "")}`,
    fields: [
      textField("key", t("Key"), null, {
        type: "password",
        autocomplete: "current-password",
        required: true,
        hint: t("Whoever runs the server makes a key with: libraryd keys create NAME"),
      }),
    ],
    submit: t("Sign in"),
    aside: languageSwitch(),
    style: "sign-in",
    isRequired: true,
    async save({ key }) {
      await check(key);
      isSignedIn = true;
      forgetLibrary();
      useKey(key);
    },
  });
  // Escape closes a dialog in browsers that do not know `closedby`.
  dialog.addEventListener("close", () => isSignedIn || askForKey());
}

/** @param {string} key */
async function check(key) {
  const unknown = new Error(t("That key is unknown or revoked."));
  if (!/^[!-~]+$/.test(key)) throw unknown; // it could not be sent as a header
  const headers = { Authorization: `Bearer ${key}` };
  const response = await fetch("/v1/sessions/current", { headers }).catch(() => null);
  if (response?.status === 401) throw unknown;
  if (!response?.ok) throw new Error(t("The server is not answering. Try again in a moment."));
}

export const signOutButton = () =>
  button(t("Sign out"), confirmSignOut, {
    style: "quiet",
    about: library.user.name,
    needs: "reader",
  });

function confirmSignOut() {
  if (!kept.waiting.length && !kept.notices.length) return signOut();
  showForm({
    title: t("Sign out?"),
    intro: t("Scans or notices are still waiting. Signing out discards them."),
    submit: t("Sign out"),
    save: signOut,
  });
}
