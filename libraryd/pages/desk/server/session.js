// The key. Requests wait here while there is none, so a revoked key loses no scan.

import { byId } from "../ui/dom.js";

const STORED_AS = "libraryd-key";
const dialog = byId("sign-in");
const field = byId("key");
const error = byId("sign-in-error");
const waiting = [];

const storedKey = () => sessionStorage.getItem(STORED_AS);

export function startSession() {
  dialog.addEventListener("submit", signIn);
  // Escape closes a dialog in browsers that do not know `closedby`.
  dialog.addEventListener("close", askIfSignedOut);
  byId("sign-out").addEventListener("click", () => {
    sessionStorage.removeItem(STORED_AS);
    history.replaceState(null, "", location.pathname);
    location.reload(); // leaves nothing about a member in the page
  });
  askIfSignedOut();
}

export function currentKey() {
  askIfSignedOut();
  return storedKey() ?? new Promise((resume) => waiting.push(resume));
}

export function keyWasRefused(key) {
  if (key !== storedKey()) return;
  sessionStorage.removeItem(STORED_AS);
  error.textContent = "Your key no longer works. Sign in with another to carry on.";
  askIfSignedOut();
}

function askIfSignedOut() {
  if (!storedKey() && !dialog.open) dialog.showModal();
}

async function signIn(event) {
  event.preventDefault();
  const key = field.value.trim();
  error.textContent = await objectionTo(key);
  if (error.textContent) return field.select();
  sessionStorage.setItem(STORED_AS, key);
  field.value = "";
  dialog.close();
  for (const resume of waiting.splice(0)) resume(key);
}

async function objectionTo(key) {
  const unknown = "That key is unknown or revoked.";
  if (!/^[!-~]+$/.test(key)) return unknown; // it could not be sent as a header
  const headers = { Authorization: `Bearer ${key}` };
  const response = await fetch("/v1/policy", { headers }).catch(() => null);
  if (response?.ok) return "";
  return response?.status === 401 ? unknown : "The server is not answering. Try again in a moment.";
}
