/** Time zones by their IANA names, and the date in one. */

import { remembered } from "../core/collections/maps.js";

/** By name in lower case, so that there are no more of them than there are zones. Making one is slow. */
const calendars = new Map<string, Intl.DateTimeFormat>();

function calendarOf(timeZone: string): Intl.DateTimeFormat {
  return remembered(
    calendars,
    timeZone.toLowerCase(),
    () => new Intl.DateTimeFormat("en", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" }),
  );
}

/** An offset such as "+08:00" is refused, since only some versions of Node take one. */
export function isTimeZone(name: string): boolean {
  try {
    return /^[A-Za-z][\w/+-]*$/.test(name) && Boolean(calendarOf(name));
  } catch {
    return false;
  }
}

/** Such as "2030-01-31". */
export function dateIn(timeZone: string, at: number): string {
  // The first use of Intl loads its data, which a program that names no zone need not wait for.
  if (timeZone === "UTC") return new Date(at).toISOString().slice(0, 10);
  const parts = calendarOf(timeZone).formatToParts(at);
  return ["year", "month", "day"].map((type) => parts.find((part) => part.type === type)?.value).join("-");
}
