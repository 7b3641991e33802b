import { text } from "node:stream/consumers";
import { httpTool, refuse, team, tool, unavailable } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { openApp, runOnce } from "../support/apps.js";
import { startPeer } from "../support/server.js";

const cutOff = () => Promise.reject(new Error("socket hang up"));
const busy = () => refuse("conflict", "A request with this key is still running.");
/** An idempotent payment that does these things in turn, and then the last again. */
const paying = (acts, more = {}) =>
  tool({
    name: "pay",
    effect: "idempotent",
    retries: 1,
    run: () => (acts.length > 1 ? acts.shift() : acts[0])(),
    ...more,
  });

describe("after an idempotent write was cut off, no reply proves that nothing happened", () => {
  it("a POST that timed out, and whose retry gets 409, is tried until it has its receipt", async () => {
    let requests = 0;
    const url = await startPeer(async (request, response) => {
      await text(request);
      requests += 1;
      if (requests === 2) response.writeHead(409).end("Still running.");
      if (requests === 3) response.end("receipt");
    });
    const pay = httpTool({ name: "pay", url, method: "POST", effect: "idempotent", timeout: "2s" });
    expect((await runOnce(pay, {})).outcome).toMatchObject({ status: "done", output: "receipt" });
  });

  it.each([
    ["a refusal", busy],
    ["an outage", () => unavailable("Down.")],
  ])("%s that lasts goes to a person, whose word settles it", async (_, later) => {
    const { app, run, outcome } = await runOnce(paying([cutOff, later]));
    expect(outcome.asks).toMatchObject([{ kind: "outcome-unknown" }]);
    await app.approve(outcome.asks[0].id, { by: "ann" });
    expect((await run.outcome()).status).toBe("failed");
  });

  it("nor in a later run with the same business key", async () => {
    const app = await openApp({ runs: [paying([cutOff, cutOff, busy], { dedupe: () => "order-1" })] });
    const first = await (await app.start("pay")).outcome();
    expect(first.error.message).toContain("may have taken effect");
    expect((await (await app.start("pay")).outcome()).asks).toMatchObject([{ kind: "outcome-unknown" }]);
  });

  it("nor in a later plan", async () => {
    const plan = (task_id) => ({
      json: { tasks: [{ task_id, assignee: "pay", description: task_id, input: 5 }] },
    });
    const look = tool({ name: "look", effect: "read", run: () => 1 });
    const again = plan("t2");
    again.json.tasks.push({ task_id: "t3", assignee: "look" });
    const desk = team({
      name: "desk",
      lead: { model: "m" },
      members: [paying([cutOff, cutOff, busy]), look],
    });
    const { outcome } = await runOnce(desk, "Pay.", { models: { m: scriptedModel([plan("t1"), again]) } });
    expect(outcome.asks).toMatchObject([{ kind: "outcome-unknown" }]);
  });

  it("while a first attempt's refusal is final", async () => {
    expect((await runOnce(paying([busy]))).outcome.error).toMatchObject({ code: "conflict" });
  });
});
