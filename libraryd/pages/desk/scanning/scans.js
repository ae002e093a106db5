// Works out what was scanned, and what to do with it.

import { addBook } from "../forms/book.js";
import { addMember } from "../forms/member.js";
import { copyPath, get } from "../server/api.js";
import { goTo } from "../ui/router.js";
import { dotted } from "../ui/words.js";
import { nameOfCopy } from "./circulation.js";
import { destinationOf, fillIn } from "./fields.js";
import { showNotice } from "./notices.js";
import { Question, circulate } from "./questions.js";
import { enqueue } from "./queue.js";
import { desk, setDesk } from "./state.js";

const NAMES_OFFERED = 8;

/** `field` is the field that had the focus, if it is one that the scanner may fill. */
export function submitScan(code, field) {
  enqueue(async () => {
    let found;
    try {
      const [member, copy] = await Promise.all([memberWithCard(code), orNull(get(copyPath(code)))]);
      found = { member, copy, named: member || copy ? [] : await membersNamed(code) };
    } catch (problem) {
      return askWhoseBooks(`“${code}” could not be looked up`, problem.message);
    }
    const destination = field ? destinationOf(field, found) : "desk";
    if (destination === "field") return fillIn(field, code);
    if (destination === "unsure" && !desk.question) {
      askWhoseBooks("Books were scanned into a form", "They are set aside.");
    }
    goTo("desk");
    await act(code, found);
  });
}

export function openMember(member) {
  setDesk({ member });
  goTo("desk");
}

async function act(code, { member, copy, named }) {
  if (member && copy) return askCardOrBook(code, member);
  if (member) return setDesk({ member });
  if (copy) return desk.question ? desk.question.setAside(code) : circulate(desk, code);
  if (named.length) return askWhichMember(code, named);
  const title = `Nothing matches “${code}”`;
  if (desk.isReturning)
    return showNotice({ title, text: "It is not a card or a barcode, so nothing was returned." });
  const text = "It may be a new card, so books scanned next are set aside.";
  askWhoseBooks(title, text, (question) => stepsToAdd(code, question));
}

function stepsToAdd(code, question) {
  const { before } = question;
  const asMember = () => addMember(code, (member) => question.answer({ member }));
  const asBook = () => addBook(code, () => question.answer(before, before.member ? [code] : []));
  const options = { keepsNotice: true }; // the form may be cancelled
  return [
    ["Add as a member", asMember, options],
    ["Add as a book", asBook, options],
  ];
}

async function askCardOrBook(code, member) {
  const book = await nameOfCopy(code);
  const question = new Question();
  question.ask(`“${code}” is both a card and a barcode`, "Which did you scan?", () => [
    [`The card of ${member.name}`, () => question.answer({ member })],
    [`The book ${book}`, () => question.answer(question.before, [code])],
  ]);
}

function askWhichMember(text, members) {
  const question = new Question();
  const advice =
    members.length > NAMES_OFFERED
      ? "There are more: type more of the name."
      : "Choose one to open.";
  const step = (member) => [
    dotted(member.name, member.category, member.card),
    () => question.answer({ member }),
  ];
  question.ask(`Members matching “${text}”`, advice, () =>
    members.slice(0, NAMES_OFFERED).map(step),
  );
  question.isOnlyASearch = true;
}

function askWhoseBooks(title, text, otherSteps = () => []) {
  const question = new Question();
  question.ask(title, text, () => {
    const hasBooks = question.barcodes.length > 0;
    const candidates = [question.before.member, desk.member].filter(Boolean);
    const members = [...new Map(candidates.map((member) => [member.id, member])).values()];
    return [
      ...members.map((member) => [
        `${hasBooks ? "Lend these to" : "Carry on with"} ${member.name}`,
        () => question.answer({ member }),
      ]),
      ...(hasBooks
        ? [["Return these", () => question.answer({ ...question.before, member: null })]]
        : []),
      ...otherSteps(question),
    ];
  });
}

async function memberWithCard(card) {
  return (await orNull(get("/v1/members", { card })))?.items[0];
}

async function membersNamed(q) {
  return (await orNull(get("/v1/members", { q, limit: NAMES_OFFERED + 1 })))?.items ?? [];
}

/** Text that is too long to be a code gets 422, which is as good as not found. */
function orNull(request) {
  return request.catch((problem) => {
    if (problem.status === 404 || problem.status === 422) return null;
    throw problem;
  });
}
