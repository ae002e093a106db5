import { startBar } from "./scanning/bar.js";
import { startIdleTimer } from "./scanning/idle.js";
import { startKeyboard } from "./scanning/keyboard.js";
import { startSession } from "./server/session.js";
import { startFocusKeeper } from "./ui/focus.js";
import { startRouter } from "./ui/router.js";
import { bookView } from "./views/book.js";
import { catalogueView } from "./views/catalogue.js";
import { deskView } from "./views/desk.js";
import { importView } from "./views/import.js";
import { listsView } from "./views/lists.js";
import { membersView } from "./views/members.js";
import { settingsView } from "./views/settings.js";

startKeyboard();
startBar();
startIdleTimer();
startFocusKeeper();
startSession();
startRouter({
  desk: { draw: deskView, live: true },
  catalogue: { draw: catalogueView },
  book: { draw: bookView, live: true, under: "catalogue" },
  members: { draw: membersView },
  lists: { draw: listsView, live: true },
  import: { draw: importView },
  settings: { draw: settingsView, live: true },
});
