// The pieces that views are made of.

import { h } from "./dom.js";

/** `about` tells a screen reader which row a "Renew" belongs to. */
export function button(label, onclick, { style, about } = {}) {
  const name = about && `${label}: ${about}`;
  return h("button", { type: "button", class: style, "aria-label": name, onclick }, label);
}

export const primaryButton = (label, onclick) => button(label, onclick, { style: "primary" });
export const rowButton = (label, about, onclick) =>
  button(label, onclick, { style: "quiet", about });
export const actions = (...buttons) => h("div.actions", buttons);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const empty = (text) => h("p.empty", text);
export const bookLink = (id, title) => h("a", { href: `#book/${id}`, dir: "auto" }, title);
export const twoLines = (main, detail) => [h("div", main), detail && h("div.hint", detail)];

export function panel(title, buttons, ...content) {
  return h(
    "section.panel",
    { "aria-label": title },
    h("header", h("h2", title), actions(buttons)),
    content,
  );
}

export const subheading = (title, ...buttons) => h("header", h("h3", title), actions(buttons));

/** `columns` maps each heading to the function that draws its cell. */
export function table(items, columns, whenEmpty) {
  if (!items.length) return empty(whenEmpty);
  const heading = (text) =>
    h("th", { scope: "col" }, text === "Actions" ? h("span.unseen", text) : text);
  const row = (item) =>
    h(
      "tr",
      Object.values(columns).map((cell) => h("td", [cell(item)])),
    );
  return h(
    "table",
    h("thead", h("tr", Object.keys(columns).map(heading))),
    h("tbody", items.map(row)),
  );
}

export function facts(pairs, style = "facts") {
  return h(
    `dl.${style}`,
    pairs.map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}
