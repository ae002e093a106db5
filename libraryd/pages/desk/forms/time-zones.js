import { t } from "../../shared/language.js";
import { alphabetically } from "../../shared/words.js";

/** @typedef {import("../../shared/fields.js").Choice} Choice */

export const deviceZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** One zone can have two names, such as Asia/Kolkata and Asia/Calcutta. @param {string} timeZone */
export const isDeviceZone = (timeZone) =>
  formatIn(timeZone)?.resolvedOptions().timeZone === deviceZone();

/** The likely ones first, then every city under its region. @param {string} current */
export function timeZoneChoices(current) {
  const likely = new Set([current, deviceZone(), "UTC"]);
  /** @type {Record<string, Choice[]>} */
  const groups = { [t("Likely")]: [...likely].map(choiceOf) };
  for (const zone of Intl.supportedValuesOf("timeZone")) {
    if (likely.has(zone)) continue;
    const [region] = zone.split("/");
    groups[region] = [...(groups[region] ?? []), choiceOf(zone)];
  }
  for (const group of Object.values(groups).slice(1))
    group.sort((a, b) => alphabetically(a[1], b[1]));
  return groups;
}

/** @type {(zone: string) => Choice} */
function choiceOf(zone) {
  const city = zone.replace(/.*\//, "").replaceAll("_", " ");
  const offset = formatIn(zone)
    ?.formatToParts()
    .find(({ type }) => type === "timeZoneName");
  return [zone, offset ? `${city} (${offset.value})` : city];
}

/** @param {string} timeZone */
function formatIn(timeZone) {
  try {
    return new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "shortOffset" });
  } catch {
    return null; // newer than this browser
  }
}
