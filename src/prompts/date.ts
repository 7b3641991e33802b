import type { Task } from "../core/state.js";
import type { Part } from "./parts.js";

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/**
 * The line that ends a lead's or an agent's brief. It comes last so that the prompt's start is the same every day,
 * and it does not say "today", since a run may wait for a week.
 */
export function dateFor({ run }: Task): Part[] {
  const { asked } = run.start;
  return asked ? [{ kind: "date", from: [], words: dateLine(asked.date, asked.timeZone) }] : [];
}

export function dateLine(date: string, timeZone: string): string {
  return `(Asked on ${WEEKDAYS[new Date(date).getUTCDay()]} ${date}, ${timeZone} time)`;
}

export function withoutDate(brief: string): string {
  return brief.replace(/^\(Asked on \w+ [\d-]{10}, \S+ time\)$/m, "");
}
