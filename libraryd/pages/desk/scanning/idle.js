// Whoever walks up to an unattended desk must not inherit its member or its back-date.

import { t } from "../../shared/language.js";
import { day } from "../../shared/words.js";
import { record } from "./activity.js";
import { startReturning } from "./bar.js";
import { showNotice } from "./notices.js";
import { enqueue, job } from "./queue.js";
import { change, kept, setDesk } from "./state.js";

const IDLE_MINUTES = 5;
const IDLE_MS = IDLE_MINUTES * 60_000;
let timer = 0;

export function startIdleTimer() {
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, onUse, true);
  timer = setTimeout(closeIfIdle, kept.usedAt + IDLE_MS - Date.now());
}

function onUse() {
  closeIfIdle(); // a timer stands still while the computer sleeps
  kept.usedAt = Date.now();
  clearTimeout(timer);
  timer = setTimeout(closeIfIdle, IDLE_MS + 1);
}

function closeIfIdle() {
  if (Date.now() - kept.usedAt < IDLE_MS) return;
  change({ usedAt: Date.now() });
  enqueue(close(null));
}

const close = job("close", () => {
  const { member, returnDate, questionId } = kept.desk;
  const reason = t("The desk was idle for {count} minutes.", { count: IDLE_MINUTES });
  setDesk({ questionId });
  if (member) {
    record({
      verb: t("Closed"),
      subject: member.name,
      detail: reason,
      tone: "plain",
      memberId: member.id,
    });
  }
  if (returnDate) {
    const label = t("Go back to {date}", { date: day(returnDate) });
    const steps = [{ label, job: startReturning({ returnDate }) }];
    showNotice({
      tone: "question",
      title: t("Returns are dated today again"),
      text: reason,
      steps,
    });
  }
});
