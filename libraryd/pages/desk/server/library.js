import { get } from "./api.js";

/** The policy and the library's own date, which the browser's clock cannot be trusted for. */
export const library = { policy: null, today: null };

export async function loadLibrary() {
  const [policy, days] = await Promise.all([
    get("/v1/policy"),
    get("/v1/reports/loans-per-day", { days: 1 }),
  ]);
  Object.assign(library, { policy, today: days.items[0].day });
}
