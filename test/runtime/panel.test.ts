import { agent, flow, panel, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { runOnce } from "../support/apps.js";

const Risk = z.object({ risk: z.string(), why: z.string().optional() });
const says = (risk, why?) => ({ json: { risk, why } });

async function convene(scripts, options = {}, wrap = (runnable) => runnable) {
  const models = Object.fromEntries(
    Object.entries(scripts).map(([name, steps]) => [name, scriptedModel(steps)]),
  );
  const seat = (name) => agent({ name, model: name });
  const members = Object.keys(scripts)
    .filter((name) => name !== "judge")
    .map(seat);
  const board = panel({
    name: "board",
    output: Risk,
    by: "risk",
    members,
    arbiter: scripts.judge && seat("judge"),
    ...options,
  });
  return { models, ...(await runOnce(wrap(board), "Rate it.", { models })) };
}

describe("a panel", () => {
  it("decides by majority as a step of a flow, and records the dissent", async () => {
    const inFlow = (board) => flow({ name: "steps" }).step("rate", board).returns("rate");
    const { outcome, models } = await convene(
      { a: [says("High", "a-why")], b: [says("low")], c: [says("high")] },
      {},
      inFlow,
    );
    expect(outcome).toMatchObject({
      output: { risk: "High" },
      dissent: [{ member: "b", proposal: { risk: "low" } }],
    });
    expect(models.c.calls[0].prompt).not.toContain("a-why");
  });

  it("goes to its arbiter only without unanimity", async () => {
    const split = await convene(
      { a: [says("high")], b: [says("low")], judge: [says("low")] },
      { decide: "arbiter" },
    );
    expect(split.outcome).toMatchObject({ output: { risk: "low" }, dissent: [{ member: "a" }] });
    expect(split.models.judge.calls[0].prompt).toContain('"member":"a","proposal":{"risk":"high"}');
    const agreed = await convene({ a: [says("low")], b: [says("low")], judge: [] }, { decide: "arbiter" });
    expect(agreed.outcome.status).toBe("done");
  });

  it("does not take one survivor for a majority, and asks a person", async () => {
    const down = () => ({ error: { status: 400 } });
    const { app, outcome } = await convene({ a: [says("high")], b: down, c: down });
    expect(outcome.asks).toMatchObject([{ kind: "deadlock", input: [{ member: "a" }] }]);
    expect(
      (await (await app.answer(outcome.asks[0].id, { by: "p", value: { risk: "low" } })).outcome()).output,
    ).toEqual({ risk: "low" });
  });

  it("refuses a member that can write", () => {
    const members = ["a", "b"].map((name) => tool({ name, effect: "once", run: () => 1 }));
    expect(() => panel({ name: "board", members })).toThrow("can write");
  });
});

describe("a negotiation", () => {
  const negotiate = { negotiate: true };

  it("shows members each other's proposals, and stops on agreement", async () => {
    const { outcome, models, run } = await convene(
      { a: [says("high", "a-why"), says("high")], b: [says("low"), says("high")] },
      negotiate,
    );
    expect(outcome).toMatchObject({ output: { risk: "high" }, dissent: [] });
    expect(models.b.calls[1].prompt).toContain("a-why");
    const exchange = (await run.trace()).tasks.filter(({ parent }) => parent === "board");
    expect(exchange.map(({ id, output }) => `${id} ${output.risk}`)).toEqual([
      "round-1.a high",
      "round-1.b low",
      "round-2.a high",
      "round-2.b high",
    ]);
  });

  it("stops as soon as nobody moves", async () => {
    const { outcome, models } = await convene({ a: () => says("high"), b: () => says("low") }, negotiate);
    expect([outcome.asks[0].kind, models.a.calls.length]).toEqual(["deadlock", 2]);
  });

  it("stops after five rounds between members that never agree", async () => {
    let count = 0;
    const restless = () => says(`risk-${count++}`);
    const { outcome, models } = await convene({ a: restless, b: restless, judge: [says("high")] }, negotiate);
    expect([outcome.output, models.a.calls.length]).toEqual([{ risk: "high" }, 5]);
  });

  it("goes to the arbiter when a member refuses rework, with its proposal standing", async () => {
    const refusal = { json: { status: "declined", summary: "I stand by it." } };
    const { models } = await convene(
      { a: [says("high"), refusal], b: [says("low"), says("medium")], judge: [says("high")] },
      negotiate,
    );
    expect(models.judge.calls[0].prompt).toMatch(/"high".*"medium"/);
  });
});
