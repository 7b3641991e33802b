import { flow, refuse, tool } from "convoke";
import { describe, expect, expectTypeOf, it, vi } from "vitest";
import { z } from "zod";
import { gate, openApp, runOnce } from "../support/apps.js";

const read = (name, run, more = {}) => tool({ name, effect: "read", retries: 0, run, ...more });
const echo = read("echo", (input) => input);
const broken = read("broken", () => refuse("not-found", "There is no such thing."));

describe("a flow", () => {
  it("passes each step what it needs, and returns the named result", async () => {
    const double = tool({ name: "double", effect: "read", input: z.number(), run: (n) => n * 2 });
    const sums = flow({ name: "sums", input: z.object({ list: z.array(z.number()) }) })
      .each("doubled", double, { items: ({ input }) => input.list })
      .step("total", double, { needs: ["doubled"], input: ({ doubled }) => doubled.reduce((a, b) => a + b) })
      .returns("total");
    const app = await openApp({ runs: [sums] });
    const outcome = await (await app.start(sums, { list: [1, 2, 3] })).outcome();
    expectTypeOf(outcome.output).toEqualTypeOf<number | undefined>();
    expect(outcome).toMatchObject({ status: "done", output: 24, asks: [], missing: [] });
    expect(outcome.chain.map(({ task, summary }) => [task, summary])).toEqual([
      ["doubled", "[2,4,6]"],
      ["total", "24"],
    ]);
  });

  it("shows a mapper only the input and its needs, as copies", async () => {
    const seen = [];
    const steps = flow({ name: "steps" })
      .step("a", echo, { input: () => ({ list: [1] }) })
      .step("b", echo, { needs: ["a"], input: ({ a }) => a.list.push(2) })
      .step("c", echo, { needs: ["b"], input: (all) => seen.push(Object.keys(all)) })
      .returns("a");
    expect((await runOnce(steps)).outcome.output).toEqual({ list: [1] });
    expect(seen).toEqual([["input", "b"]]);
  });

  it("gives a step with no mapper the input, its one need, or its needs by name", async () => {
    const steps = flow({ name: "steps" })
      .step("a", echo)
      .step("b", echo, { needs: ["a"] })
      .step("c", echo, { needs: ["a", "b"] })
      .returns("c");
    expect((await runOnce(steps, "x")).outcome.output).toEqual({ a: "x", b: "x" });
  });

  it("reads references as needs, and $$ as a dollar", async () => {
    const steps = flow({ name: "steps" })
      .step("a", echo, { input: { parcels: ["$input.first", "P2"], price: "$100-$200" } })
      .each("b", echo, { items: "$a.parcels", input: { no: "$item", literal: "$$a" } })
      .returns({ parcels: "$b", price: "$a.price" });
    expect((await runOnce(steps, { first: "P1" })).outcome.output).toEqual({
      parcels: [
        { no: "P1", literal: "$a" },
        { no: "P2", literal: "$a" },
      ],
      price: "$100-$200",
    });
  });

  it("row 15: lets unrelated tasks pass a slow branch, and joins once, after all its inputs", async () => {
    const slow = gate();
    const order = [];
    const note = read("note", (name) => order.push(name));
    const join = vi.fn(() => order.push("join"));
    const steps = flow({ name: "steps" })
      .step(
        "slow",
        read("slow", () => slow.passed),
      )
      .step("a", note, { input: () => "a" })
      .step("b", note, { needs: ["a"], input: () => "b" })
      .step("join", read("join", join), { needs: ["slow", "b"] })
      .returns("join");
    const run = await (await openApp()).start(steps);
    await vi.waitFor(() => expect(order).toEqual(["a", "b"]));
    slow.open();
    await run.outcome();
    expect(order).toEqual(["a", "b", "join"]);
  });

  it.each([
    ["the run", { concurrency: 3 }, undefined],
    ["an each", undefined, 3],
  ])("keeps to the concurrency limit of %s", async (_, limits, concurrency) => {
    let now = 0;
    let most = 0;
    const busy = read("busy", async () => {
      most = Math.max(most, ++now);
      await new Promise((resolve) => setTimeout(resolve, 20));
      now--;
    });
    const wide = flow({ name: "wide" })
      .each("all", busy, { items: () => Array(12).fill(0), concurrency })
      .returns("all");
    expect((await runOnce(wide, null, {}, { limits })).outcome.output).toHaveLength(12);
    expect(most).toBe(3);
  });

  it("does not deadlock when nested under a concurrency of one", async () => {
    const inner = flow({ name: "inner" }).each("all", echo, { items: "$input" }).returns("all");
    const outer = flow({ name: "outer", limits: { concurrency: 1 } })
      .each("all", inner, { items: "$input" })
      .returns("all");
    expect((await runOnce(outer, [[1, 2], [], [3]])).outcome.output).toEqual([[1, 2], [], [3]]);
  });

  it("skips a step whose condition is false, without calling it missing", async () => {
    const steps = flow({ name: "steps" })
      .step("a", broken, { when: () => false })
      .returns(({ a }) => a ?? "went without");
    expect((await runOnce(steps)).outcome).toMatchObject({ output: "went without", missing: [] });
  });

  it("skips a failed optional step, runs its dependants, and says what is missing", async () => {
    const steps = flow({ name: "steps" })
      .step("a", broken, { optional: true })
      .step("b", echo, { needs: ["a"], input: ({ a }) => a === undefined })
      .returns("b");
    expect((await runOnce(steps)).outcome).toMatchObject({
      status: "done",
      output: true,
      missing: [{ task: "a", member: "broken", code: "not-found" }],
    });
  });

  it("does not run a step that requires the data of a skipped one", async () => {
    const run = vi.fn();
    const strict = read("strict", run, { input: z.object({ id: z.string() }) });
    const steps = flow({ name: "steps" })
      .step("a", broken, { optional: true })
      .step("b", strict, { input: { id: "$a.id" } })
      .returns("b");
    expect((await runOnce(steps)).outcome.error).toMatchObject({ code: "missing-input", path: "steps/b" });
    expect(run).not.toHaveBeenCalled();
  });

  it("leaves null for an optional item that fails", async () => {
    const picky = read("picky", (n) => (n === 2 ? refuse("no", "Not two.") : n));
    const steps = flow({ name: "steps" })
      .each("all", picky, { items: "$input", optional: true })
      .returns("all");
    expect((await runOnce(steps, [1, 2, 3])).outcome).toMatchObject({
      output: [1, null, 3],
      missing: [{ path: "steps/all/1", task: "all" }],
    });
  });

  it("fails with the place of the cause, and starts nothing after it", async () => {
    const after = vi.fn();
    const steps = flow({ name: "steps" })
      .step("a", broken)
      .step("b", read("after", after), { needs: ["a"] })
      .returns("b");
    expect((await runOnce(steps)).outcome).toMatchObject({
      status: "failed",
      error: { code: "not-found", message: "There is no such thing.", path: "steps/a" },
    });
    expect(after).not.toHaveBeenCalled();
  });

  it.each([
    ["throws", () => JSON.parse("{"), "code-error"],
    ["gives what JSON would lose", () => ({ seen: new Set([1]) }), "bad-input"],
  ])("fails a step whose mapper %s", async (_, input, code) => {
    const steps = flow({ name: "steps" }).step("a", echo, { input }).returns("a");
    expect((await runOnce(steps)).outcome.error).toMatchObject({ code, path: "steps/a" });
  });

  it("checks its output against its schema", async () => {
    const steps = flow({ name: "steps", output: z.object({ total: z.number() }) })
      .step("a", echo)
      .returns("a");
    expect((await runOnce(steps, { total: "x" })).outcome.error?.message).toMatch(/total: expected number/);
  });

  it("refuses more than 10,000 items", async () => {
    const steps = flow({ name: "steps" }).each("all", echo, { items: "$input" }).returns("all");
    expect((await runOnce(steps, Array(10_001).fill(0))).outcome.error?.message).toMatch(/limit is 10000/);
  });

  it("runs a chain of 10,000 steps", async () => {
    const next = read("next", (n) => n + 1);
    let chain = flow({ name: "chain" }).step("s0", next);
    for (let i = 1; i < 10_000; i++) chain = chain.step(`s${i}`, next, { needs: [`s${i - 1}`] });
    expect((await runOnce(chain.returns("s9999"), 0, { store: ":memory:" })).outcome.output).toBe(10_000);
  });
});
