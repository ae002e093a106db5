// Lists that are too long to fetch whole.

import { get } from "../server/api.js";
import { fill, h } from "./dom.js";
import { button, table } from "./parts.js";

const TYPING_PAUSE_MS = 200;

export async function pagedTable(path, query, columns, whenEmpty) {
  const element = h("div");
  async function show(earlier, cursor) {
    try {
      const page = await get(path, { ...query, cursor });
      const items = [...earlier, ...page.items];
      const more =
        page.next && button("Show more", () => show(items, page.next), { style: "more" });
      fill(element, table(items, columns, whenEmpty), more);
    } catch (problem) {
      fill(element, h("p.error", { role: "alert" }, problem.message));
    }
  }
  await show([], null);
  return element;
}

export async function searchableTable({ path, label, placeholder, columns, whenEmpty, scans }) {
  const input = h("input", {
    type: "search",
    "aria-label": label,
    placeholder,
    "data-scans": scans,
  });
  const results = h("div");
  let timer;
  async function search() {
    const q = input.value.trim();
    const found = await pagedTable(path, { q }, columns, q ? `Nothing matches “${q}”.` : whenEmpty);
    if (q === input.value.trim()) fill(results, found);
  }
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  });
  await search();
  return [input, results];
}
