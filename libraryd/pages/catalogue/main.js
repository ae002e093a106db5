// The members' page. Anyone may search; a card and a PIN open one's own account.

import { get } from "../shared/api.js";
import { ignoreDoubleClicks } from "../shared/clicks.js";
import { t } from "../shared/language.js";
import { mount } from "../shared/page.js";
import { languageSwitch } from "../shared/parts.js";
import { currentScreen, navigation, refresh, startRouter } from "../shared/router.js";
import { html } from "../shared/vendor/lit.js";
import { here } from "../shared/words.js";
import { accountScreen } from "./account.js";
import { lastSaid } from "./acting.js";
import { bookScreen } from "./book.js";
import { searchScreen } from "./search.js";
import { signOutButton, startSignIn } from "./sign-in.js";

const screens = {
  search: { title: t("Search"), draw: searchScreen },
  book: { under: "search", draw: bookScreen },
  account: { title: t("My account"), draw: accountScreen },
};

let libraryName = t("Library catalogue");

const page = () => html`
  <header class="masthead">
    <h1><img src="/shared/icon.svg" alt="" width="26" height="26"> ${libraryName}</h1>
    ${navigation()} ${languageSwitch()} ${signOutButton()}
  </header>
  ${currentScreen()} ${lastSaid()}`;

async function loadLibrary() {
  const { name, timezone, currency, currency_decimals: decimals } = await get("/v1/library");
  const today = new Date().toLocaleDateString("sv", { timeZone: timezone }); // as YYYY-MM-DD
  Object.assign(here, { today, currency, decimals });
  libraryName = name || libraryName;
  document.title = libraryName;
}

ignoreDoubleClicks();
startSignIn();
const loaded = loadLibrary();
startRouter(screens, (draw) => loaded.then(draw));
mount(/** @type {HTMLElement} */ (document.getElementById("page")), page);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
