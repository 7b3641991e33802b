import { expect, it } from "vitest";
import { digest } from "../../src/core/digest.js";
import { streamDesk } from "./desk.js";
import { ticketStream } from "./stream.js";

const tickets = ticketStream();

it("is the stream that was frozen: 1,000 tickets of 20 kinds, with every sort of near miss", () => {
  expect([tickets.length, new Set(tickets.map(({ kind }) => kind)).size]).toEqual([1000, 20]);
  expect(new Set(tickets.flatMap(({ nearMiss }) => nearMiss ?? [])).size).toBe(3);
  expect(digest(JSON.stringify(tickets))).toBe("96ecbfa8a7df4dc3fe6035b9a614e2ce");
});

it("skips the planner for at least 70% of it, and every ticket gets exactly its own calls", async () => {
  const send = await streamDesk();
  let skipped = 0;
  for (const { text, calls } of tickets) {
    const { status, planned, made } = await send(text, calls);
    expect.soft({ status, made }, text).toEqual({ status: "done", made: calls });
    if (!planned) skipped += 1;
  }
  console.log(`${skipped} of ${tickets.length} tickets skipped the planner.`);
  expect(skipped).toBeGreaterThanOrEqual(700);
}, 300_000);
