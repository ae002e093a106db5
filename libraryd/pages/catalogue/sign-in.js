import { post, signIn } from "../shared/api.js";
import { showForm } from "../shared/dialog.js";
import { textField } from "../shared/fields.js";
import { t } from "../shared/language.js";
import { all, button } from "../shared/parts.js";
import { newSecretFields, secretField } from "../shared/secrets.js";
import { session, signIns, signOut, storedPass, usePass } from "../shared/session.js";
import { say } from "./acting.js";

const IDLE_MS = 5 * 60_000; // the computer may be shared
const USED_AT = "libraryd-catalogue-used"; // in the tab, which a browser can reopen much later

export const isSignedIn = () => Boolean(storedPass());

export function startSignIn() {
  session.isNeededFor = (url) => url.startsWith("/v1/me");
  // The sign-in has ended. Whoever signs in next must not inherit its screen, or its request.
  signIns.addEventListener("needed", signOut);
  signOutIfIdle();
  setInterval(signOutIfIdle, 1000);
  for (const use of ["pointerdown", "keydown"]) addEventListener(use, markUsed, true);
}

function markUsed() {
  signOutIfIdle(); // timers stand still while a computer sleeps
  sessionStorage.setItem(USED_AT, String(Date.now()));
}

function signOutIfIdle() {
  if (isSignedIn() && Date.now() - Number(sessionStorage.getItem(USED_AT)) > IDLE_MS) signOut();
}

/** @type {(card: string, pin: string) => Promise<void>} */
async function signInAs(card, pin) {
  const secret = await signIn({ card, pin }, t("That card and PIN do not match."));
  sessionStorage.setItem(USED_AT, String(Date.now()));
  usePass({ secret, owner: card });
}

/** @param {() => unknown} [then] What they were about to do. */
export function askToSignIn(then) {
  showForm({
    title: t("Sign in"),
    fields: [
      textField("card", t("Card number"), null, { required: true, autocomplete: "username" }),
      secretField("pin", t("PIN"), { hint: t("No PIN, or forgotten it? Ask at the desk.") }),
    ],
    submit: t("Sign in"),
    save: ({ card, pin }) => signInAs(card, pin).then(() => void then?.()),
  });
}

/** @param {Member} me */
export function changePin({ card }) {
  showForm({
    title: t("Change PIN"),
    fields: [
      secretField("pin", t("Current PIN")),
      ...newSecretFields("new_pin", t("New PIN"), t("At least 6 digits or letters.")),
    ],
    async save(change) {
      await post("/v1/me/pin", change);
      await signInAs(card, change.new_pin); // a new PIN ends every sign-in
      say(t("Your PIN is changed."));
    },
  });
}

export const signOutButton = () =>
  all(isSignedIn() && button(t("Sign out"), signOut, { style: "quiet" }));
