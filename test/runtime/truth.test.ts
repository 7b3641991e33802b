import { Ajv2020 } from "ajv/dist/2020.js";
import { agent, flow, refuse, tool, unavailable } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { openApp, runOnce } from "../support/apps.js";
import { cancelling, jsonTurn, replying, smallShop, turn } from "../support/orders.js";

async function clerk(steps, { tool: own = {}, model: settings = {}, ...options } = {}) {
  const { account, cancel, cancelled } = smallShop(own);
  const model = scriptedModel(steps);
  const desk = agent({ name: "clerk", model: "m", tools: [cancel], given: { account }, ...options });
  const ran = await runOnce(desk, "Please cancel order #W1", { models: { m: { model, ...settings } } });
  return { ...ran, desk, model, cancelled };
}

/** As SmolLM3-3B wrote it, stray brace and all. */
const AS_TEXT = '{"name": "cancel_order", "arguments": {"order_id": "#W1"}}}\n\nThe order #W1 was cancelled.';

describe("a tool call written as text", () => {
  it.each([
    ["plain JSON and a claim (row 75)", AS_TEXT],
    [
      "JSON after prose",
      'Sure. I will check first.\n\n{"name": "cancel_order", "arguments": {"order_id": "#W1"}}',
    ],
    ["Hermes tags", '<tool_call>\n{"name": "cancel_order", "arguments": {}}\n</tool_call>'],
    ["a fenced list", '```json\n[{"tool": "cancel_order", "order_id": "#W1"}]\n```'],
    ["code amid prose", 'Cancelling:\n```\ncancel_order(order_id="#W1")\n```\nThe order was cancelled.'],
    ["in mid-sentence", 'Calling cancel_order({"order_id": "#W1"}). Done.'],
    ["Python", 'cancel_order(order_id="#W1")'],
    ["Qwen's XML", "<function=cancel_order><parameter=order_id>#W1</parameter></function>"],
    ["DeepSeek's marks", "<｜tool▁calls▁begin｜>cancel_order"],
  ])("is not run and is no answer, and the next turn is constrained: %s", async (_, text) => {
    const steps = [text, jsonTurn(cancelling("#W1")), jsonTurn(replying("done", "Cancelled."))];
    const { outcome, model, cancelled } = await clerk(steps);
    expect(model.calls[1].messages.at(-1).text).toContain("was not run");
    expect(model.calls.map(({ tools, schema }) => [tools.length > 0, Boolean(schema)])).toEqual([
      [true, false],
      [false, true],
      [false, true],
    ]);
    expect([outcome.output, cancelled]).toEqual(["Cancelled.", ["#W1"]]);
  });

  it("fails the run if it is all that the model can write", async () => {
    const { outcome, cancelled } = await clerk(() => AS_TEXT);
    expect([outcome.error?.code, outcome.output, cancelled]).toEqual(["bad-reply", undefined, []]);
  });

  it("has that tenant's later runs constrained from their first turn, unless the config says otherwise", async () => {
    const step = ({ tools }) => (tools.length > 0 ? AS_TEXT : jsonTurn(replying("not-allowed", "No.")));
    const { app, desk, model } = await clerk(step);
    await (await app.start(desk, "Again")).outcome();
    await (await app.start(desk, "Again", { tenant: "another" })).outcome();
    expect(model.calls.map(({ tools }) => tools.length > 0)).toEqual([true, false, false, true, false]);
    expect((await clerk(step, { model: { calls: "native" } })).outcome.error?.code).toBe("bad-reply");
  });

  it("is not streamed, while prose with brackets is", async () => {
    const look = tool({ name: "look", effect: "read", run: () => 1 });
    const streamed = async (text) => {
      const model = scriptedModel([
        { text, delayMs: 50 },
        { ...jsonTurn(replying(undefined, "Fine.")), delayMs: 50 },
      ]);
      const app = await openApp({ models: { m: model } });
      let shown = "";
      const run = await app.start(agent({ name: "a", model: "m", tools: [look] }), "Hi");
      for await (const update of run.watch()) shown += update.type === "text" ? update.text : "";
      return shown;
    };
    expect(await streamed('One moment. {"name": "look", "arguments": {}} Done.')).not.toContain("look");
    expect(await streamed("See [1], and look (closely) at <b>this</b>")).toBe(
      "See [1], and look (closely) at <b>this</b>",
    );
  });

  it.each([
    'Use `fetch("https://example.com")` for that.',
    'Like this:\n```js\nfetch("https://example.com");\n```',
  ])("is not what an answer about code is: %s", async (text) => {
    const tools = [tool({ name: "fetch", effect: "read", run: () => 1 })];
    expect((await clerk([text], { tools })).outcome.output).toBe(text);
  });

  it("is replayed as it ran", async () => {
    const steps = [AS_TEXT, jsonTurn(cancelling("#W1")), jsonTurn(replying("done", "Cancelled."))];
    const { run, desk } = await clerk(steps);
    const rehearsal = { recording: await run.recording(), offline: true };
    const models = { m: scriptedModel([]) };
    const { outcome } = await runOnce(desk, "Please cancel order #W1", { models }, { rehearsal });
    expect(outcome).toMatchObject({ output: "Cancelled.", alerts: [], writes: [{ replayed: true }] });
  });
});

describe("an agent that can write, and has not", () => {
  it.each([
    ["in prose", "The order was cancelled."],
    ["in its report", turn(replying("done", "The order was cancelled."))],
  ])("row 75: cannot say %s that it has", async (_, claim) => {
    const { outcome, model, cancelled } = await clerk([claim, turn(cancelling("#W1")), "Now it is."]);
    expect(model.calls[1].messages.at(-1).text).toContain("You have changed nothing");
    expect([outcome.output, cancelled]).toEqual(["Now it is.", ["#W1"]]);
  });

  it.each([
    ["nothing-asked", []],
    ["not-allowed", [{ member: "clerk", code: "not-allowed" }]],
    ["not-possible", [{ member: "clerk", code: "not-possible" }]],
  ])("says %s, and the outcome follows", async (status, missing) => {
    const { outcome } = await clerk([turn(replying(status, "It stands."))]);
    expect(outcome).toMatchObject({ status: "done", output: "It stands.", writes: [], missing });
  });

  it("says so too where its answer is JSON", async () => {
    const report = { name: "reply", input: { status: "not-possible", summary: "No.", data: { ok: false } } };
    const { outcome } = await clerk([{ json: { ok: true } }, turn(report)], {
      output: z.object({ ok: z.boolean() }),
    });
    expect(outcome).toMatchObject({ output: { ok: false }, missing: [{ code: "not-possible" }] });
  });

  it("has a refused write in `missing` whatever it says, unless a later turn made it good", async () => {
    const refused = await clerk([turn(cancelling("#W1"), cancelling("#W2")), "Both are cancelled."]);
    expect(refused.outcome.missing).toMatchObject([{ member: "cancel_order", code: "not-pending" }]);
    const mended = await clerk([turn(cancelling(1)), turn(cancelling("#W1")), "Cancelled."]);
    expect(mended.outcome.missing).toEqual([]);
    const another = await clerk([turn(cancelling("#W2")), turn(cancelling("#W1")), "Cancelled."]);
    expect(another.outcome.missing).toMatchObject([{ code: "not-pending" }]);
  });

  it("cannot repeat in prose a claim that its report was refused for", async () => {
    const claims = [turn(replying("done", "I have cancelled it.")), "I have cancelled it."];
    const steps = [turn(cancelling("#W2")), ...claims, jsonTurn(replying("not-possible", "It stands."))];
    expect((await clerk(steps)).outcome.output).toBe("It stands.");
  });

  it("need not make up a result for work that it did not do", async () => {
    const report = { name: "reply", input: { status: "not-allowed", summary: "Too late.", data: null } };
    const { outcome } = await clerk([turn(report)], { output: z.object({ refundId: z.string() }) });
    expect(outcome.error).toMatchObject({ code: "gave-up", message: "Too late." });
  });

  it("gets no credit for a helper that changed nothing", async () => {
    const helper = agent({ name: "helper", model: "m", tools: [smallShop().cancel] });
    const steps = [
      turn({ name: "helper", input: { request: "Do it." } }),
      turn(replying("not-possible", "No.")),
      "Cancelled.",
    ];
    const { outcome } = await clerk([...steps, turn(replying("not-possible", "It stands."))], {
      tools: [helper],
    });
    expect(outcome.output).toBe("It stands.");
  });

  it("keeps a tool of its own that is named reply", async () => {
    const reply = tool({ name: "reply", effect: "idempotent", run: () => "sent" });
    const { outcome, model } = await clerk([turn({ name: "reply" }), "Sent."], { tools: [reply] });
    expect(model.calls[0].tools).toEqual(["reply", "read_more", "reply_"]);
    expect(outcome.writes).toMatchObject([{ tool: "reply" }]);
  });
});

describe("the outcome's writes", () => {
  it("are those that were made, once each, with the arguments that they ran with", async () => {
    const steps = [turn(cancelling("#W3")), turn(cancelling("#W1"), cancelling("#W2")), "Done."];
    const { app, run, outcome } = await clerk(steps, {
      tool: { approval: ({ order_id }) => order_id === "#W3" },
    });
    expect(outcome.writes).toEqual([]);
    await app.approve(outcome.asks[0].id, { by: "p", input: { order_id: "#W1" } });
    expect((await run.outcome()).writes).toEqual([
      {
        path: "clerk/turn-1.call-0",
        editedBy: "p",
        tool: "cancel_order",
        input: { order_id: "#W1" },
        summary: "Refunded $12.5.",
      },
    ]);
  });

  it("name the fallback that made one", async () => {
    const other = tool({ name: "other", effect: "idempotent", run: () => "made" });
    const first = tool({
      name: "first",
      effect: "once",
      retries: 0,
      fallbacks: [other],
      run: () => unavailable("Down."),
    });
    expect((await runOnce(first)).outcome.writes).toMatchObject([{ tool: "other", summary: "made" }]);
  });

  it("stand in a run that then failed, and keep back what a guard has not seen", async () => {
    const broken = tool({ name: "broken", effect: "read", run: () => refuse("no", "No.") });
    const steps = flow({ name: "steps", guards: { output: () => "masked" } })
      .step("a", smallShop().cancel)
      .step("b", broken, { needs: ["a"] })
      .returns("b");
    const { outcome } = await runOnce(steps, { order_id: "#W1" });
    expect([outcome.status, outcome.writes]).toEqual(["failed", [{ path: "steps/a", tool: "cancel_order" }]]);
  });
});

describe("a reply that comes with the last writes", () => {
  it("is sent with no further call, and takes its amounts from their results", async () => {
    const early = replying("done", "#W1 is cancelled, and you get {1.refund} back. {1}");
    const { outcome, model } = await clerk([turn(cancelling("#W1"), early)]);
    expect(outcome.output).toBe("#W1 is cancelled, and you get 12.5 back. Refunded $12.5.");
    model.assertDone();
  });

  it.each([
    ["row 87: its amount is a stand-in", ["#W1"], "Refunded $0.00."],
    ["row 87: its placeholder comes out as zero", ["#W3"], "Refunded {1.refund}."],
    ["its amount is a guess", ["#W1"], "已退款13元。"],
    ["its placeholder names no field", ["#W1"], "Refunded {1.amount}."],
    ["it has a blank", ["#W1"], "Refunded [amount]."],
    ["one of the writes is refused", ["#W1", "#W2"], "Both are cancelled."],
  ])("is not sent if %s", async (_, orders, text) => {
    const { outcome, model } = await clerk([
      turn(...orders.map(cancelling), replying("done", text)),
      "The truth.",
    ]);
    expect(model.calls[1].messages.at(-1).text).toContain("was not sent");
    expect(outcome.output).toBe("The truth.");
  });

  it("is not sent if a person edited a write, and is if they only approved it", async () => {
    const decided = async (edit) => {
      const steps = [turn(cancelling("#W1"), replying("done", "#W1 is cancelled.")), "#W3 is cancelled."];
      const { app, run, outcome } = await clerk(steps, { tool: { approval: true } });
      await app.approve(outcome.asks[0].id, { by: "p", ...edit });
      return (await run.outcome()).output;
    };
    expect(await decided({})).toBe("#W1 is cancelled.");
    expect(await decided({ input: { order_id: "#W3" } })).toBe("#W3 is cancelled.");
  });

  it("is not sent beside a look-up whose result the model has not seen", async () => {
    const { account, cancel } = smallShop();
    const steps = [
      turn(cancelling("#W1"), { name: "get_account" }, replying("done", "All is well.")),
      "Later.",
    ];
    expect((await clerk(steps, { tools: [cancel, account], given: {} })).outcome.output).toBe("Later.");
  });

  it("cannot quote a field that the tool's view leaves out", async () => {
    const steps = [turn(cancelling("#W1"), replying("done", "{1.refund}")), "Cancelled."];
    expect((await clerk(steps, { tool: { view: () => "ok" } })).outcome.output).toBe("Cancelled.");
  });

  it("is neither sent nor stored under an output guard", async () => {
    const guards = { output: (text) => text.replace(/\d{16}/, "[card]") };
    const early = replying("done", "To 4242424242424242.");
    const { run, outcome } = await clerk([turn(cancelling("#W1"), early), turn(early)], { guards });
    expect(outcome.output).toBe("To [card].");
    expect(JSON.stringify([await run.trace(), await run.recording()])).not.toContain("4242");
  });
});

describe("identifiers", () => {
  const held = { identifiers: { order_id: "#W\\d+" } };

  it("row 79: are held to all that was shown, and not to what is allowed", async () => {
    const steps = [jsonTurn(cancelling("#W2")), jsonTurn(replying("not-allowed", "It has been processed."))];
    const { model, outcome, cancelled } = await clerk(steps, { tool: held, model: { calls: "constrained" } });
    const fits = (id) =>
      new Ajv2020({ strict: false }).validate(model.calls[0].schema, jsonTurn(cancelling(id)).json);
    expect(["#W1", "#W2", "#W3", "#W4", "W1"].map(fits)).toEqual([true, true, true, false, false]);
    expect([cancelled, outcome.missing.map(({ code }) => code)]).toEqual([[], ["not-pending"]]);
  });

  it("refuse a native call with one that was made up, also once the refusal has repeated it", async () => {
    const steps = [
      turn(cancelling("#W9")),
      turn(cancelling("#W9")),
      turn(replying("not-possible", "Which order?")),
    ];
    const { run, model, outcome } = await clerk(steps, { tool: held, model: { calls: "native" } });
    expect(outcome.missing).toMatchObject([{ member: "cancel_order", code: "bad-call" }]);
    expect(model.calls[2].messages.at(-1).text).toContain("not among the ids that you were shown");
    expect((await run.trace()).tasks.map(({ name }) => name)).not.toContain("cancel_order");
  });

  it("must be fields of the input, with patterns that compile", () => {
    expect(() => smallShop({ identifiers: { orderid: "x" } })).toThrow(/Did you mean "order_id"/);
    expect(() => smallShop({ identifiers: { order_id: "(" } })).toThrow(/RE2/);
  });
});

describe("a constrained turn", () => {
  it("keeps the references of a tool's own schema working", async () => {
    const Tree = z.object({
      get under() {
        return z.array(Tree);
      },
    });
    const plant = tool({ name: "plant", effect: "idempotent", input: Tree, run: () => "ok" });
    const steps = [jsonTurn(replying("nothing-asked", "Fine."))];
    const { model } = await clerk(steps, { tools: [plant], model: { calls: "constrained" } });
    const fits = (input) =>
      new Ajv2020({ strict: false }).validate(model.calls[0].schema, jsonTurn({ name: "plant", input }).json);
    expect([fits({ under: [{ under: [] }] }), fits({ under: [{ calls: [] }] })]).toEqual([true, false]);
  });

  it.each(["native", "constrained"])("only adds to the prompt before it: %s", async (calls) => {
    const as = calls === "native" ? turn : jsonTurn;
    const steps = [as(cancelling("#W2")), as(cancelling("#W1")), as(replying("done", "Done."))];
    const [first, second, third] = (await clerk(steps, { model: { calls } })).model.calls;
    expect([second.prompt.startsWith(first.prompt), third.prompt.startsWith(second.prompt)]).toEqual([
      true,
      true,
    ]);
    expect(third.tools).toEqual(first.tools);
  });
});
