// Scans and desk actions run one at a time, in the order in which they were made.

import { refresh } from "../ui/router.js";
import { showNotice } from "./notices.js";

let last = Promise.resolve();
let length = 0;

export function enqueue(job) {
  setLength(length + 1);
  last = last
    .then(job)
    .catch((error) => showNotice({ title: "That did not work", text: error.message }))
    .then(() => {
      setLength(length - 1);
      if (!length) refresh();
    });
}

/** A click handler that queues its job. */
export const queued = (job) => () => enqueue(job);

function setLength(value) {
  length = value;
  for (const line of document.querySelectorAll(".backlog")) {
    line.textContent = length ? `${length} waiting` : "";
  }
}

addEventListener("beforeunload", (event) => length && event.preventDefault());
