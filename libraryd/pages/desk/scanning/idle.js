// Whoever walks up to an unattended desk must not inherit its member or its back-date.

import { day } from "../ui/words.js";
import { record } from "./activity.js";
import { showNotice } from "./notices.js";
import { queued } from "./queue.js";
import { desk, setDesk } from "./state.js";

const IDLE_MINUTES = 5;
let timer;

export function startIdleTimer() {
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, restart, true);
}

function restart() {
  clearTimeout(timer);
  timer = setTimeout(queued(reset), IDLE_MINUTES * 60_000);
}

function reset() {
  const { member, returnDate } = desk;
  const reason = `The desk was idle for ${IDLE_MINUTES} minutes.`;
  if (!desk.question) setDesk();
  if (member) record("Closed", member.name, reason, "plain");
  if (returnDate) {
    const goBack = queued(() => setDesk({ isReturning: true, returnDate }));
    const steps = [[`Go back to ${day(returnDate)}`, goBack]];
    showNotice({ tone: "question", title: "Returns are dated today again", text: reason, steps });
  }
}
