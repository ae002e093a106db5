// When a scan may have been somebody's card, the books after it have no sure borrower.
// They are set aside until the question is answered. The next known card carries on as usual.

import { h } from "../ui/dom.js";
import { record } from "./activity.js";
import { lend, nameOfCopy, takeBack } from "./circulation.js";
import { showNotice } from "./notices.js";
import { enqueue, queued } from "./queue.js";
import { desk, deskChanges, setDesk } from "./state.js";

export class Question {
  barcodes = [];
  /** A search that holds no books goes away once the desk moves on. */
  isOnlyASearch = false;
  /** The desk as it was before the scan in doubt. */
  before = { ...desk, question: null };
  #list = h("ul.set-aside", { "aria-label": "Set aside" });
  #notice;
  #steps;

  /** `steps` gives the [label, action] pairs, and is asked again whenever the desk changes. */
  ask(title, text, steps) {
    const onDismiss = queued(() => this.#withdraw());
    this.#steps = steps;
    this.#notice = showNotice({ tone: "question", title, text, extra: this.#list, onDismiss });
    deskChanges.addEventListener("change", this.#redraw);
    setDesk({ question: this });
  }

  async setAside(barcode) {
    const name = await nameOfCopy(barcode);
    this.barcodes.push(barcode);
    this.#list.append(h("li", name));
    record("Set aside", name, "Neither lent nor returned yet", "warning");
    this.#redraw();
  }

  /** Puts the scans through as if the desk had been in `state`, starting with `first`. */
  answer(state, first = []) {
    enqueue(async () => {
      this.#end(state);
      for (const barcode of [...first, ...this.barcodes]) await circulate(state, barcode);
    });
  }

  #withdraw() {
    // The member from before is not reopened: the next books may be somebody else's.
    this.#end({ ...this.before, member: null });
  }

  #end(state) {
    this.#notice.element.remove();
    deskChanges.removeEventListener("change", this.#redraw);
    // A late answer must not take the desk from whoever is being served now.
    if (desk.question === this) setDesk(state);
  }

  #redraw = () => {
    this.#notice.setSteps(this.#steps());
    if (this.isOnlyASearch && desk.question !== this && !this.barcodes.length) this.#end();
  };
}

export function circulate({ member, returnDate }, barcode) {
  return member ? lend(member, barcode) : takeBack(barcode, returnDate);
}
