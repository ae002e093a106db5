// The key. Requests wait here while there is none, so a revoked key loses nothing.

const STORED_AS = `libraryd-key ${location.pathname.split("/")[1]}`;

/** @type {((key: string) => void)[]} */
const waiting = [];

/** A page listens for "needed", and asks its user to sign in. */
export const signIns = new EventTarget();
export const session = { wasRefused: false };

/** @returns {string | Promise<string>} */
export function currentKey() {
  const key = sessionStorage.getItem(STORED_AS);
  if (key) return key;
  if (!waiting.length) signIns.dispatchEvent(new Event("needed"));
  return new Promise((resume) => waiting.push(resume));
}

/** @param {string} key */
export function useKey(key) {
  sessionStorage.setItem(STORED_AS, key);
  for (const resume of waiting.splice(0)) resume(key);
}

/** @param {string} key */
export function keyWasRefused(key) {
  if (key !== sessionStorage.getItem(STORED_AS)) return;
  sessionStorage.removeItem(STORED_AS);
  session.wasRefused = true;
}

/** Leaves nothing about a member in the tab. */
export function signOut() {
  addEventListener("pagehide", () => sessionStorage.clear());
  history.replaceState(null, "", location.pathname);
  location.reload();
}
