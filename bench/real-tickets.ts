/** The tickets and settings that the benchmarks with a real model share. */
import { readJsonLines } from "../checks/data.js";
import { loadRetail, type Ticket } from "../checks/retail.js";

export interface Case extends Pick<Ticket, "id" | "changed"> {
  readonly kind: string;
  readonly customer: string;
  readonly message: string;
}

export const CAPS = { maxOutputTokens: 400, timeout: "15m", maxTurns: 6 };
export const { records, tickets } = loadRetail();

/** Every second ticket of each kind, from the first or from the second. */
export function everyday(half: "develop" | "report"): Case[] {
  const from = half === "develop" ? 0 : 1;
  const all: Case[] = readJsonLines("retail", "everyday.jsonl");
  return all.filter((one) => all.filter(({ kind }) => kind === one.kind).indexOf(one) % 2 === from);
}
