// The API counts in minor units; people read and type decimals.

import { library } from "../server/library.js";
import { decimalsOf } from "./currencies.js";

const decimals = () => decimalsOf(library.policy.currency);

export function money(amount) {
  const { currency } = library.policy;
  const options = { style: "currency", currency, minimumFractionDigits: decimals() };
  return (amount / 10 ** decimals()).toLocaleString(undefined, options);
}

export const moneyToEdit = (amount) => (amount / 10 ** decimals()).toFixed(decimals());

/** Takes "1.50" or "1,50". Too many decimals are refused, so "1,000" is never read as one dollar. */
export function parseMoney(text) {
  const [, whole, fraction = ""] = text.match(/^(\d*)(?:[.,](\d+))?$/) ?? [];
  if (whole === undefined || fraction.length > decimals()) {
    throw new RangeError(`must be an amount such as ${moneyToEdit(150)}`);
  }
  return Number(whole + fraction.padEnd(decimals(), "0"));
}
