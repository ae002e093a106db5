// Scans and desk actions run one at a time, in the order in which they were made.
//
// A job is data, so it outlasts a reload, and is then run again from its start. That is safe
// because it makes at most one change, with its own id as the idempotency key, and shows
// nothing until its last request is answered. It gives any further steps as jobs, to run next.

import { randomId } from "../../shared/api.js";
import { refresh } from "../../shared/router.js";
import { loadLibrary } from "../library.js";
import { change, kept } from "./state.js";

/** @typedef {{name: string, details: any}} Job */
/** @typedef {Job[] | undefined | void} Next */

/** @type {Map<string, (details: any, id: string) => Next | Promise<Next>>} */
const kinds = new Map();
let isRunning = false;

/**
 * Names a kind of job, and gives the function that describes one.
 * @template T
 * @param {string} name
 * @param {(details: T, id: string) => Next | Promise<Next>} run
 * @returns {(details: T) => Job}
 */
export function job(name, run) {
  kinds.set(name, run);
  return (details) => ({ name, details });
}

/** @param {Job} next */
export function enqueue(next) {
  const id = randomId();
  change({ waiting: [...kept.waiting, { ...next, id }] });
  startQueue();
  return id;
}

// They outlast a reload, but not the tab.
addEventListener("beforeunload", (event) => kept.waiting.length && event.preventDefault());

/** @param {Job} wanted */
export const isWaiting = ({ name, details }) =>
  kept.waiting.some(
    (each) => each.name === name && JSON.stringify(each.details) === JSON.stringify(details),
  );

/** For a button. Pressing it again while the server is slow asks for nothing more.
 * @param {Job[]} jobs */
export function queued(...jobs) {
  return () => {
    for (const each of jobs) if (!isWaiting(each)) enqueue(each);
  };
}

export async function startQueue() {
  if (isRunning || !kept.waiting.length) return;
  isRunning = true;
  while (kept.waiting.length) {
    const { id } = kept.waiting[0];
    const next = (await run(kept.waiting[0])) ?? [];
    const steps = next.map((step, index) => ({ ...step, id: `${id}.${index}` }));
    change({ waiting: [...steps, ...kept.waiting.slice(1)] });
  }
  isRunning = false;
  refresh();
}

/** @param {Job & {id: string}} first */
async function run({ name, details, id }) {
  try {
    await loadLibrary(Infinity).catch(() => {}); // a scan that cannot be looked up says so itself
    const kind = kinds.get(name);
    if (!kind) throw new TypeError(`No job is called ${name}.`);
    return await kind(details, id);
  } catch (error) {
    Promise.reject(error); // shown like any other failure, while the queue goes on
  }
}
