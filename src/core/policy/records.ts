import { isBreakdown } from "../errors.js";
import { isTry } from "../kinds/review/tries.js";
import { failureOf, type Task } from "../state.js";
import { sum } from "./estimate.js";
import { isDoubtful } from "./trust.js";

/** How a member has done at one kind of request. Old results have faded, so these are not whole numbers. */
export type MemberRecord = { readonly good: number; readonly bad: number };

export const NO_RECORD: MemberRecord = { good: 0, bad: 0 };

/** One part of a record. It belongs to a person if it holds their rating, or the bad results of their runs. */
export type Share = MemberRecord & { readonly person?: string };

/** The most that one person's bad results count in other people's runs. It is too little to make a record weak. */
const MOST_BAD_FROM_ONE = 1;

export function recordFor(shares: readonly Share[], requester?: string): MemberRecord {
  const against = new Map<string | undefined, number>();
  for (const { person, bad } of shares) against.set(person, (against.get(person) ?? 0) + bad);
  const weights = [...against].map(([person, bad]) =>
    person === undefined || person === requester ? bad : Math.min(bad, MOST_BAD_FROM_ONE),
  );
  return { good: sum(shares, ({ good }) => good), bad: sum(weights, (weight) => weight) };
}

/** A claim counts for as much as this many results, so a record soon outweighs it. */
const CLAIM_WEIGHT = 2;
const WEAK_BELOW = 0.6;

export function chanceOf({ good, bad }: MemberRecord, claimed: number): number {
  return (good + claimed * CLAIM_WEIGHT) / (good + bad + CLAIM_WEIGHT);
}

export function isWeak(record: MemberRecord): boolean {
  return chanceOf(record, 1) < WEAK_BELOW;
}

/** The router or team that assigned the task. Members have a separate record for each. */
export function assignerOf(task: Task): string | undefined {
  const { parent } = task;
  return parent?.rules.children?.isMember?.(parent, task) ? parent.spec.name : undefined;
}

/** A refusal, a rejection or a cancel says nothing of a member. */
export function gradeOf(task: Task): "good" | "bad" | undefined {
  if (task.end?.status !== "done") return isBreakdown(failureOf(task)) ? "bad" : undefined;
  if (task.end.cached || task.end.replayOf) return undefined;
  const reworked = task.children.filter(isTry).length > 1;
  return task.redo || reworked || isDoubtful(task, task.end.confidence ?? 1) ? "bad" : "good";
}
