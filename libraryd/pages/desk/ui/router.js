// Shows the view that the address names, as in #book/12.

import { loadLibrary } from "../server/library.js";
import { byId, fill, h } from "./dom.js";
import { focusScanIfLost } from "./focus.js";
import { button, panel } from "./parts.js";

const main = byId("view");
let views;
let address;
let isStale = false;
let isDrawing = false;

/** A `live` view is drawn again after every change. The others hold what someone has typed. */
export function startRouter(viewsByName) {
  views = viewsByName;
  addEventListener("hashchange", followAddress);
  followAddress();
}

export function goTo(place) {
  location.hash = place;
  followAddress();
}

export function refresh() {
  if (current().live) redraw();
}

function current() {
  const [name, argument] = address.split("/");
  const known = Object.hasOwn(views, name) ? name : "desk";
  return { under: known, argument, ...views[known] };
}

function followAddress() {
  const wanted = location.hash.slice(1) || "desk";
  if (wanted === address) return;
  address = wanted;
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.hash === `#${current().under}` ? "page" : null;
  }
  fill(main);
  redraw();
}

/** One drawing at a time: a run of scans costs one more, and an old answer is never shown. */
async function redraw() {
  isStale = true;
  if (isDrawing) return;
  isDrawing = true;
  main.ariaBusy = "true";
  let content;
  while (isStale) {
    isStale = false;
    content = await draw(current());
  }
  fill(main, content);
  isDrawing = false;
  main.ariaBusy = "false";
  main.querySelector("[type=search]")?.focus();
  focusScanIfLost();
}

async function draw(view) {
  try {
    await loadLibrary();
    return await view.draw(view.argument);
  } catch (error) {
    return panel(
      "This page could not be shown",
      button("Try again", redraw),
      h("p.error", error.message),
    );
  }
}
