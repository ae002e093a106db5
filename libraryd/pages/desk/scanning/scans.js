// Works out what was scanned, and hands it to the form or the screen that it was made on.

import { copyPath, get, orNull } from "../../shared/api.js";
import { t } from "../../shared/language.js";
import { asProblem } from "../../shared/problems.js";
import { address, goTo } from "../../shared/router.js";
import { dotted } from "../../shared/words.js";
import { library } from "../library.js";
import { record } from "./activity.js";
import { chime } from "./chime.js";
import { circulating, openMember } from "./circulating.js";
import { describeCopy, nameOf } from "./copies.js";
import { fieldThatWants, fillOrRefuse } from "./into-forms.js";
import { answer, ask } from "./questions.js";
import { enqueue, job } from "./queue.js";
import { kept } from "./state.js";

const NAMES_OFFERED = 8;

/**
 * What a screen does with scans. A card opens its member on any of them.
 * @typedef {object} Scans
 * @property {() => [state: string, words: string]} says What the next book will do.
 * @property {(copy: Copy) => import("./queue.js").Next | Promise<import("./queue.js").Next>} onCopy
 * @property {(code: string, id: string) => void} onUnknown
 */

/** @type {Scans} */
const lookingUp = {
  says: () => ["resting", t("A book scanned here is only looked up. Scan a card to lend.")],

  async onCopy({ barcode, book_id }) {
    const subject = nameOf(await describeCopy(barcode));
    record({
      verb: t("Looked up"),
      subject,
      detail: t("Nothing was changed."),
      tone: "plain",
      memberId: null,
    });
    if (kept.desk.member || kept.desk.isReturning) chime("question"); // they may have meant more
    goTo(`book/${book_id}`, { copy: barcode });
  },

  onUnknown(code) {
    const detail = t("It is not a card or a barcode.");
    record({ verb: t("Searched"), subject: code, detail, tone: "plain", memberId: null });
    goTo(address().name === "members" ? "members" : "catalogue", { q: code });
  },
};

/** @type {Record<string, {scans?: Scans}>} */
let screens;

/** @type {Map<string, {typing?: import("./keyboard.js").Typing, field?: HTMLInputElement}>} */
const origins = new Map();

/** @param {Record<string, any>} screensByName */
export function startScans(screensByName) {
  screens = screensByName;
}

/** @param {string} screen */
export const scansOn = (screen) =>
  (library.user.role !== "reader" && screens[screen]?.scans) || lookingUp;

/**
 * @param {string} code
 * @param {import("./keyboard.js").Typing} [typing] If a person may have typed it into a text field.
 */
export function submitScan(code, typing) {
  const field = fieldThatWants(code);
  const id = enqueue(scan({ code, screen: address().name, isForForm: Boolean(field) }));
  origins.set(id, { typing, field });
  // Saving now would leave the text out.
  for (const each of [field, typing?.field]) each?.setCustomValidity(t("A scan is being checked."));
}

/** @type {(details: {code: string, screen: string, isForForm: boolean}) => import("./queue.js").Job} */
const scan = job("scan", async ({ code, screen, isForForm }, id) => {
  const { member, copy, named, problem } = await lookUp(code);
  const { typing, field } = origins.get(id) ?? {};
  origins.delete(id);
  for (const each of [field, typing?.field]) each?.setCustomValidity("");

  if (!member && !copy && typing?.putBack()) return;
  if (isForForm) return fillOrRefuse(field, code, member, copy);
  if (problem) {
    record({
      verb: t("Refused"),
      subject: code,
      detail: problem.message,
      tone: "bad",
      memberId: null,
    });
    return ask({
      id,
      title: t("“{code}” could not be looked up", { code }),
      text: problem.message,
    });
  }
  const scans = scansOn(screen);
  // Either answer lends or returns, so elsewhere such a code is the book.
  if (member && copy && scans === circulating) return askCardOrBook(id, code, member);
  if (copy) return scans.onCopy(copy);
  if (!member && !named.length) return scans.onUnknown(code, id);
  sendNextScansToTheDesk(screen);
  return member ? [openMember({ member })] : askWhichMember(id, code, named);
});

/** @type {(code: string) => Promise<{member?: Member, copy?: Copy, named: Member[], problem?: Error}>} */
async function lookUp(code) {
  try {
    const [members, copy] = await Promise.all([
      orNull(get("/v1/members", { card: code })),
      orNull(get(copyPath(code))),
    ]);
    const member = members?.items[0];
    // Either may have been found in another letter case, which an exact match beats.
    if (member?.card === code && copy?.barcode !== code) return { member, named: [] };
    if (copy?.barcode === code && member?.card !== code) return { copy, named: [] };
    if (member || copy) return { member, copy, named: [] };
    const found = await orNull(get("/v1/members", { q: code, limit: NAMES_OFFERED + 1 }));
    return { named: found?.items ?? [] };
  } catch (error) {
    return { named: [], problem: asProblem(error) };
  }
}

/** A borrower's books may have been scanned before their card had brought up the desk.
 * @param {string} screen */
function sendNextScansToTheDesk(screen) {
  for (const { name, details } of kept.waiting.slice(1)) {
    if (name !== "scan" || details.screen !== screen) break;
    details.screen = "desk";
  }
}

/** @type {(id: string, code: string, member: Member) => Promise<void>} */
async function askCardOrBook(id, code, member) {
  const book = nameOf(await describeCopy(code));
  const [title, text] = [
    t("“{code}” is both a card and a barcode", { code }),
    t("Which did you scan?"),
  ];
  record({ verb: t("Unsure"), subject: code, detail: title, tone: "warning", memberId: null });
  const steps = [
    { label: t("The card of {name}", member), job: answer({ id, member }), memberId: member.id },
    { label: t("The book {book}", { book }), job: answer({ id, first: code }) },
  ];
  ask({ id, title, text, steps });
}

/** @type {(id: string, text: string, members: Member[]) => void} */
function askWhichMember(id, text, members) {
  const steps = members.slice(0, NAMES_OFFERED).map((member) => ({
    label: dotted(member.name, member.category, member.card),
    job: answer({ id, member }),
    memberId: member.id,
    needs: /** @type {Role} */ ("reader"),
  }));
  const advice =
    members.length > NAMES_OFFERED
      ? t("There are more: type more of the name.")
      : t("Choose one to open.");
  const title = t("Members matching “{text}”", { text });
  ask({ id, title, text: advice, steps }, true);
  goTo("desk");
}
