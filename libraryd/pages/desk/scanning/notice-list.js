import { t } from "../../shared/language.js";
import { all, button } from "../../shared/parts.js";
import { html, repeat } from "../../shared/vendor/lit.js";
import { nameOf } from "./copies.js";
import { noticeBox } from "./notice-box.js";
import { dropNotice } from "./notices.js";
import { answersTo, isAnswered, withdrawal } from "./questions.js";
import { queued } from "./queue.js";
import { kept } from "./state.js";

export const noticeList = () =>
  repeat(
    kept.notices.filter((notice) => !isAnswered(notice)),
    ({ id }) => id,
    draw,
  );

/** @param {import("./notices.js").Notice} notice */
function draw(notice) {
  const { id, tone, title, text, question } = notice;
  /** A question stays until its answer has its turn. @param {import("./notices.js").Step} step */
  const stepButton = ({ label, job, needs }) =>
    button(
      label,
      () => {
        if (!question) dropNotice(id);
        queued(job)();
      },
      { needs },
    );
  const books = question?.books.map((copy) => html`<li>${nameOf(copy)}</li>`) ?? [];
  const setAside = html`<ul class="set-aside" aria-label=${t("Set aside")}>${books}</ul>`;
  const dismiss = question ? queued(withdrawal(id)) : () => dropNotice(id);
  return noticeBox(tone, title, html`<p>${text}</p>${all(books.length && setAside)}`, [
    ...[...answersTo(notice), ...notice.steps].map(stepButton),
    button(tone === "hold" ? t("Done") : t("Dismiss"), dismiss, {
      style: "quiet",
      needs: "reader",
    }),
  ]);
}
