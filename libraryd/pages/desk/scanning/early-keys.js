// This loads ahead of the rest of the page, and keeps what is scanned meanwhile.

/** @type {KeyboardEvent[]} */
const events = [];
const listening = new AbortController();
addEventListener("keydown", (event) => events.push(event), { signal: listening.signal });

export function takeEarlyKeys() {
  listening.abort();
  return events;
}
