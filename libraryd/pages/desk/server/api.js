// Requests that outlast a restart: each is repeated until the server answers it.

import { byId } from "../ui/dom.js";
import { currentKey, keyWasRefused } from "./session.js";

const TIMEOUT_MS = 15_000;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 1500;
const LARGEST_PAGE = 500;
const WORTH_REPEATING = new Set([408, 502, 503, 504]);

/** An answer other than success, with the fields of its problem+json body. */
export class Problem extends Error {
  constructor(status, { code, detail, errors = [], can_override: canOverride = false }) {
    super(status === 403 ? "This needs an admin key. Sign out, and sign in with one." : detail);
    Object.assign(this, { status, code, errors, canOverride });
  }
}

export const get = (path, query) => send("GET", withQuery(path, query));
export const post = (path, body = {}) => send("POST", path, JSON.stringify(body));
export const patch = (path, body) => send("PATCH", path, JSON.stringify(body));
export const remove = (path) => send("DELETE", path);
export const upload = (path, query, bytes) => send("POST", withQuery(path, query), bytes);
export const copyPath = (barcode) => `/v1/copies/${encodeURIComponent(barcode)}`;

/** Every page of a list, or just enough pages to pass `most` items. */
export async function getAll(path, query, most = Infinity) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, limit: LARGEST_PAGE, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && items.length <= most);
  return items;
}

async function send(method, url, body) {
  const isChange = method !== "GET";
  const headers = isChange ? { "Idempotency-Key": randomId() } : {};
  let mayHaveArrived = false;
  try {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const key = await currentKey();
      headers.Authorization = `Bearer ${key}`;
      const answer = await attempt(url, { method, headers, body });
      if (!answer) {
        mayHaveArrived = true;
        showWaiting(headers, true);
        await new Promise((resume) => setTimeout(resume, pause));
      } else if (answer.status === 401) {
        keyWasRefused(key);
        // An idempotency key counts only with the key that sent it, so a repeat could pay twice.
        if (isChange && mayHaveArrived) throw outcomeUnknown();
      } else if (answer.ok) {
        return answer.body;
      } else {
        throw new Problem(
          answer.status,
          answer.body ?? { detail: `The server answered ${answer.status}.` },
        );
      }
    }
  } finally {
    showWaiting(headers, false);
  }
}

/** Gives null when there is no answer yet, and the request should be sent again. */
async function attempt(url, request) {
  const isUpload = request.body instanceof ArrayBuffer; // an import may take minutes
  const signal = isUpload ? null : AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(url, { ...request, signal, cache: "no-store" });
    const isJson =
      response.status !== 204 && response.headers.get("content-type")?.includes("json");
    const body = isJson ? await response.json() : null;
    if (WORTH_REPEATING.has(response.status)) return null;
    return { ok: response.ok, status: response.status, body };
  } catch {
    return null;
  }
}

const unanswered = new Set();

function showWaiting(request, isWaiting) {
  if (isWaiting) unanswered.add(request);
  else unanswered.delete(request);
  const text = unanswered.size ? "Reconnecting… keep scanning" : "";
  if (byId("connection").textContent !== text) byId("connection").textContent = text;
}

function outcomeUnknown() {
  const detail = "The key was revoked before an answer came. Check whether this went through.";
  return new Problem(401, { detail });
}

function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => (value ?? "") !== "")
      .map((value) => [name, value]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

// crypto.randomUUID is missing on plain http, which is how a tablet reaches the server.
function randomId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
