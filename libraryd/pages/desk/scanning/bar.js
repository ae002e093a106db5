// The bar around the scan field: the mode, the return date, and what the next barcode will do.

import { library, loadLibrary } from "../server/library.js";
import { byId } from "../ui/dom.js";
import { focusScan, openDialog } from "../ui/focus.js";
import { goTo } from "../ui/router.js";
import { day } from "../ui/words.js";
import { enqueue } from "./queue.js";
import { desk, deskChanges, setDesk } from "./state.js";

const dateField = byId("return-date");

export function startBar() {
  byId("lend-mode").addEventListener("click", () => switchMode(() => false));
  byId("return-mode").addEventListener("click", () => switchMode(() => true));
  dateField.addEventListener("change", () => {
    const date = dateField.value;
    const returnDate = date && date !== library.today ? date : null;
    enqueue(() => desk.isReturning && setDesk({ isReturning: true, returnDate }));
  });
  dateField.addEventListener("keydown", (event) => event.key === "Enter" && focusScan());
  dateField.addEventListener("blur", draw);
  addEventListener("keydown", onShortcut);
  deskChanges.addEventListener("change", draw);
  draw();
}

function onShortcut(event) {
  if (openDialog()) return;
  if (event.key === "F2") switchMode(() => !desk.isReturning);
  if (event.key === "Escape" && event.target === byId("scan")) {
    if (event.target.value) event.target.value = "";
    else enqueue(() => setDesk());
  } else if (event.key === "Escape" || event.key === "F2") {
    focusScan();
  }
}

function switchMode(wantsReturning) {
  goTo("desk");
  enqueue(async () => {
    const isReturning = wantsReturning();
    if (isReturning !== desk.isReturning) setDesk({ isReturning });
    await loadLibrary(); // the page may have been open since yesterday
    draw();
  });
}

function draw() {
  const [state, words] = describe(desk);
  byId("scan-bar").dataset.state = state;
  byId("scan-effect").textContent = words;
  byId("lend-mode").ariaPressed = String(!desk.isReturning);
  byId("return-mode").ariaPressed = String(desk.isReturning);
  byId("return-date-label").hidden = !desk.isReturning;
  dateField.max = library.today ?? "";
  if (document.activeElement !== dateField)
    dateField.value = desk.returnDate ?? library.today ?? "";
}

function describe({ member, question, isReturning, returnDate }) {
  if (question) return ["unsure", "Books are set aside until you answer below or scan a card."];
  if (member) return ["lending", `Lending to ${member.name}`];
  if (returnDate) return ["backdated", `Returns are dated ${day(returnDate, "long")}, not today.`];
  if (isReturning) return ["returning", "Returning books as of today."];
  return ["resting", "Scan a card to lend. A book scanned now is returned."];
}
