// What needs a person's attention. A notice stays until it is dealt with, but never takes the
// focus or stops the queue, so the next scan can neither dismiss it nor be lost to it.

import { byId, h } from "../ui/dom.js";
import { focusScanIfLost } from "../ui/focus.js";
import { actions, button } from "../ui/parts.js";
import { echo } from "./activity.js";
import { chime } from "./chime.js";

/** Each step is [label, action, options]. Taking one removes the notice, unless it `keepsNotice`. */
export function showNotice({
  title,
  text,
  extra,
  steps = [],
  tone = "refusal",
  dismiss = "Dismiss",
  onDismiss,
}) {
  const buttons = actions();
  const words = h("div", { role: "alert" }, h("h2", title), h("p", text), extra);
  const element = h(`article.notice.${tone}`, words, buttons);

  const closing = (action) => () => {
    element.remove();
    action?.();
    focusScanIfLost();
  };
  function setSteps(pairs) {
    const stepButtons = pairs.map(([label, action, options]) =>
      button(label, options?.keepsNotice ? action : closing(action)),
    );
    buttons.replaceChildren(
      ...stepButtons,
      button(dismiss, closing(onDismiss), { style: "quiet" }),
    );
  }

  setSteps(steps);
  byId("notices").prepend(element);
  scrollTo(0, 0);
  echo(`${title}. ${text}`);
  chime(tone);
  return { element, setSteps };
}
