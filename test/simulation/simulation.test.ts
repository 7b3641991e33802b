import { describe, expect, test } from "vitest";
import { MUTATIONS } from "./mutations.js";
import { playSchedule } from "./schedule.js";
import { Tally } from "./tally.js";

const SCHEDULES = 1000;

const MUST_OCCUR = [
  ...["crash", "stall", "restart", "store error", "lost reply"].map((fault) => `fault: ${fault}`),
  ...["approval", "plan-review", "question", "escalation", "outcome-unknown", "write-conflict"].map(
    (kind) => `ask: ${kind}`,
  ),
  ...["attempt.lost", "attempt.landed", "ask.escalated", "task.reopened", "signal.received", "replan"].map(
    (event) => `event: ${event}`,
  ),
  ...["done", "failed", "cancelled", "waiting"].map((status) => `run: ${status}`),
  ...["attempt.accepted", "attempt.returned", "edit"].map((event) => `event: ${event}`),
  "ask: refused edit",
  "fault: store error in planning",
  "request: callback acknowledged",
  "failure: timeout",
  "payment: replayed",
  "request: approve refused",
  ...["turn", "call", "too late", "by a lead"].map((what) => `withdrawn: ${what}`),
  ...["withdrawn", "replaced", "staff"].map((why) => `turn: ${why}`),
  "hold: lifted",
  "hold: left to a person",
  "ask: confirm",
  "message: reply",
];

test("every invariant holds over 1,000 schedules, which meet every kind of trouble", {
  timeout: 1_200_000,
}, async () => {
  const tally = new Tally();
  for (let seed = 1; seed <= SCHEDULES; seed++) {
    const { evidence, breaches } = await playSchedule(seed);
    expect(breaches, `To see it happen: npm run simulate -- --seed ${seed}`).toEqual([]);
    tally.add(evidence);
  }
  expect(MUST_OCCUR.filter((what) => !(tally.counts[what] >= 10))).toEqual([]);
});

test("a seed always plays the same schedule, and another seed plays another", async () => {
  const stories = async (seeds: number[]) => {
    const told: string[] = [];
    for (const seed of seeds) {
      const lines: string[] = [];
      await playSchedule(seed, { narrate: (line) => lines.push(line) });
      told.push(lines.join("\n"));
    }
    return told;
  };
  const seeds = [1, 2, 3, 4, 5, 6, 7, 8];
  const first = await stories(seeds);
  expect(await stories(seeds.toReversed())).toEqual(first.toReversed());
  expect(new Set(first).size).toBe(seeds.length);
});

describe("the simulation fails", { timeout: 1_200_000 }, () => {
  test.each([
    ["no-sequence-check", ["no-lost-wake-up", "cancel-is-final"]],
    ["no-commit-before-effect", ["committed-first", "paid-once"]],
    ["no-business-keys", ["paid-once"]],
    ["no-hold", ["read-first"]],
    ["endless-hold", ["no-lost-wake-up"]],
    ["lost-withdrawal", ["stays-withdrawn"]],
    ["no-means-yes", ["confirmed-first"]],
    ["no-message-ids", ["said-once"]],
    ["no-answers", ["answered"]],
  ])("with %s, on %j", async (name, expected) => {
    const unbroken = new Set(expected);
    for (let seed = 1; seed <= SCHEDULES && unbroken.size > 0; seed++) {
      const { breaches } = await playSchedule(seed, { mutation: MUTATIONS[name] });
      for (const { invariant } of breaches) unbroken.delete(invariant);
    }
    expect([...unbroken]).toEqual([]);
  });
});
