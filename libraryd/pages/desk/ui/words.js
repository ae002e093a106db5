import { library } from "../server/library.js";

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString()} ${number === 1 ? noun : plural}`;

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** "checked_out" as "Checked out". */
export const spelledOut = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");

const dayFormats = {}; // making one is slow, and a printed list has thousands of dates

/** A calendar date. It is read and written as UTC, so no time zone can move it. */
export function day(date, weekday = "short") {
  const year = date.slice(0, 4) === library.today?.slice(0, 4) ? undefined : "numeric";
  const options = { weekday, day: "numeric", month: "short", year, timeZone: "UTC" };
  dayFormats[weekday + year] ??= new Intl.DateTimeFormat(undefined, options);
  return dayFormats[weekday + year].format(new Date(date));
}

export function moment(timestamp) {
  const options = { dateStyle: "medium", timeStyle: "short" };
  return new Date(timestamp).toLocaleString(undefined, options);
}
