import { agent, flow, refuse, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { openApp, runOnce, untilAborted } from "../support/apps.js";

const call = (name, input = {}) => ({ calls: [{ name, input }] });
const Order = z.object({ id: z.string() });
const lookUp = tool({ name: "look_up", effect: "read", input: Order, run: ({ id }) => ({ id, total: 30 }) });

async function ask(options, steps, input = "Help.") {
  const model = scriptedModel(steps);
  const helper = agent({ name: "helper", model: "m", instructions: "Be brief.", ...options });
  return { model, ...(await runOnce(helper, input, { models: { m: model } })) };
}

describe("an agent", () => {
  it("makes each model call and tool call a task, and totals their tokens", async () => {
    const usage = { inputTokens: 100, outputTokens: 10 };
    const { outcome, run, model } = await ask({ tools: [lookUp] }, [
      { ...call("look_up", { id: "A" }), usage },
      { text: "It is 30.", usage },
    ]);
    expect(outcome).toMatchObject({
      output: "It is 30.",
      usage: { modelCalls: 2, inputTokens: 200, outputTokens: 20, usd: null },
    });
    expect((await run.trace()).tasks.map(({ id }) => id)).toEqual([
      "helper",
      "turn-1",
      "turn-1.call-0",
      "turn-2",
    ]);
    expect(model.calls[1].messages.at(-1)).toEqual({ role: "tool", text: '{"id":"A","total":30}' });
  });

  it("streams its text before it has finished, and all of it once", async () => {
    const helper = agent({ name: "helper", model: "m" });
    const app = await openApp({
      models: { m: scriptedModel([{ text: "你好, this is the answer.", delayMs: 50 }]) },
    });
    const updates = [];
    for await (const update of (await app.start(helper, "Hi")).watch()) updates.push(update);
    expect(updates.map(({ text = "" }) => text).join("")).toBe("你好, this is the answer.");
    expect(updates.at(-1)).toMatchObject({ type: "outcome", outcome: { status: "done" } });
  });

  it("row 19: reads JSON from amid reasoning and prose with no further call", async () => {
    const text = '<think>{"id": "no"}</think>Sure:\n```json\n{"id": "A\n1"}\n```';
    expect((await ask({ output: Order }, [text])).outcome.output).toEqual({ id: "A\n1" });
  });

  it.each([
    ["was cut off by the token limit (row 20)", { text: '{"id": "A"}', finish: "length" }, /limit/],
    ["is not closed", '{"id": "A', /clos/],
    [
      "holds two different answers",
      '{"id": "A"} or {"id": "B"}',
      /different|conflict|several|more than one/i,
    ],
    ["breaks the schema", '{"id": 7}', /id: expected string/],
  ])("asks again, naming the fault, when a reply %s", async (_, bad, fault) => {
    const { outcome, model } = await ask({ output: Order }, [bad, { json: { id: "C" } }]);
    expect(outcome.output).toEqual({ id: "C" });
    expect(model.calls[1].messages.at(-1).text).toMatch(fault);
  });

  it("fails after three unusable replies", async () => {
    const { outcome, model } = await ask({ output: Order }, () => "No idea.");
    expect(outcome.error?.code).toBe("bad-reply");
    expect(model.calls).toHaveLength(3);
  });

  it("row 20: makes no call whose arguments were cut off", async () => {
    const run = vi.fn();
    const pay = tool({ name: "pay", effect: "once", approval: false, run });
    await ask({ tools: [pay] }, [{ ...call("pay", { cents: 12 }), finish: "length" }, "Sorry."]);
    expect(run).not.toHaveBeenCalled();
  });

  it("can call only its own tools", async () => {
    const run = vi.fn();
    const pay = tool({ name: "pay", effect: "once", approval: false, run });
    const model = scriptedModel([call("pay"), "I cannot."]);
    const helper = agent({ name: "helper", model: "m", tools: [lookUp] });
    const { outcome } = await runOnce(helper, "Pay.", { runs: [helper, pay], models: { m: model } });
    expect(model.calls[1].messages.at(-1).text).toContain('You have no tool \\"pay\\"');
    expect(outcome.output).toBe("I cannot.");
    expect(run).not.toHaveBeenCalled();
  });

  it("row 28: pairs every call with a result, whatever became of it", async () => {
    const slow = tool({
      name: "slow",
      effect: "read",
      timeout: 20,
      retries: 0,
      run: (_, c) => untilAborted(c.signal),
    });
    const calls = [
      { name: "look_up", input: { id: "A" } },
      { name: "look_up", input: { id: 7 } },
      { name: "look_up", input: "{not json" },
      { name: "slow" },
    ];
    const { model } = await ask({ tools: [lookUp, slow] }, [{ calls }, "Done.", "Done, though one failed."]);
    const results = model.calls[1].messages.filter(({ role }) => role === "tool");
    expect(results.map(({ text }) => JSON.parse(text).error?.code)).toEqual([
      undefined,
      "bad-input",
      "bad-call",
      "timeout",
    ]);
  });

  it("row 25: is stopped early when it repeats one call to no effect", async () => {
    const { outcome, model } = await ask({ tools: [lookUp] }, () => call("look_up", { id: "A" }));
    expect(outcome.error).toMatchObject({ code: "loop", message: expect.stringContaining('"look_up"') });
    expect(model.calls).toHaveLength(4);
  });

  it("may repeat a call whose result changes, up to its turns", async () => {
    let count = 0;
    const poll = tool({ name: "poll", effect: "read", run: () => count++ });
    const { outcome } = await ask({ tools: [poll], maxTurns: 6 }, () => call("poll"));
    expect([outcome.error?.code, count]).toEqual(["too-many-turns", 6]);
  });

  it("row 25: cannot delegate more than three levels deep", async () => {
    let inner = agent({ name: "a0", model: "m" });
    for (let i = 1; i <= 4; i++) inner = agent({ name: `a${i}`, model: "m", tools: [inner] });
    const model = scriptedModel(({ tools, messages }) =>
      messages.length > 1 ? messages.at(-1).text : call(tools[0], { request: "You do it." }),
    );
    expect((await runOnce(inner, "Go.", { models: { m: model } })).outcome.output).toContain("too-deep");
  });

  it("row 26: has no result until a required tool has really run", async () => {
    const steps = ["I looked it up: 99.", call("look_up", { id: "A" }), "30."];
    const { outcome, model } = await ask({ tools: [lookUp], requires: [lookUp] }, steps);
    expect(outcome.output).toBe("30.");
    expect(model.calls[1].messages.at(-1).text).toContain("until you have called look_up");
  });

  it("retries a model call that may succeed, and not one that cannot", async () => {
    expect((await ask({}, [{ error: { status: 503 } }, "Here."])).outcome.output).toBe("Here.");
    const { outcome, model } = await ask({}, () => ({ error: { status: 401 } }));
    expect([outcome.error?.code, model.calls.length]).toEqual(["bad-key", 1]);
  });

  it("aborts a model call that outlasts its timeout", async () => {
    const { outcome, model } = await ask({ timeout: 200, retries: 0 }, [{ text: "Late.", delayMs: 60_000 }]);
    expect(outcome.error?.code).toBe("timeout");
    expect(model.calls[0].signal.aborted).toBe(true);
  });

  it("takes any runnable as a tool, wrapping an input that is not an object", async () => {
    const twice = tool({ name: "twice", effect: "read", run: (n) => n * 2 });
    const sum = flow({ name: "sum", input: z.number() }).step("a", twice).returns("a");
    const { model } = await ask({ tools: [sum] }, [call("sum", { input: 4 }), "8"]);
    expect(model.calls[1].messages.at(-1).text).toBe("8");
  });

  it("puts a question to the requester, and goes on with the answer", async () => {
    const model = scriptedModel([
      call("ask_requester", { question: "Which order?" }),
      (c) => c.messages.at(-1).text,
    ]);
    const helper = agent({ name: "helper", model: "m", questions: true });
    const { app, outcome } = await runOnce(
      helper,
      "Cancel it.",
      { models: { m: model } },
      { requester: { id: "u1" } },
    );
    expect(outcome.asks).toMatchObject([{ kind: "question", message: "Which order?", to: "u1" }]);
    const run = await app.answer(outcome.asks[0].id, { by: "u1", value: "A-17" });
    expect((await run.outcome()).output).toBe("A-17");
  });

  it("neither streams nor stores what its guards remove", async () => {
    const mask = (text) => text.replace(/\d{16}/g, "[card]");
    const { run, model, outcome } = await ask(
      { guards: { input: mask, output: mask } },
      ["Yours is 4000000000000002."],
      "Mine is 4242424242424242.",
    );
    expect(outcome.output).toBe("Yours is [card].");
    const updates = [];
    for await (const update of run.watch()) updates.push(update);
    expect(JSON.stringify([await run.trace(), updates, model.calls[0].prompt])).not.toMatch(/\d{16}/);
  });

  it("is not started on an input that its guard blocks", async () => {
    const guards = { input: () => refuse("blocked", "Not this.") };
    await expect(ask({ guards }, [])).rejects.toMatchObject({ code: "forbidden", message: "Not this." });
  });
});
