import { agent, flow, refuse, team, tool, unavailable } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { openApp, runOnce } from "../support/apps.js";

const plan = (...tasks) => ({
  json: { tasks: tasks.map((task, i) => ({ task_id: `t${i}`, ...task })), returns: `t${tasks.length - 1}` },
});
const payThat = (run, more = {}) => tool({ name: "pay", effect: "once", approval: false, run, ...more });
const broken = tool({ name: "broken", effect: "read", run: () => refuse("no", "No.") });
const led = (members, steps) =>
  runOnce(team({ name: "desk", lead: { model: "m" }, members }), "Go.", {
    models: { m: scriptedModel(steps) },
  });

it("planning alone makes no write and caches no answer, whatever options the team has", async () => {
  const run = vi.fn(() => "paid");
  const desk = team({ name: "desk", lead: { model: "m" }, members: [payThat(run)], checks: [() => true] });
  const reader = team({
    name: "reader",
    lead: { model: "m" },
    members: [tool({ name: "pay2", effect: "read", run: () => "seen" })],
    cache: "1h",
  });
  const app = await openApp({
    models: {
      m: scriptedModel(({ system }) => plan({ assignee: system.includes("pay2") ? "pay2" : "pay" })),
    },
  });
  expect([(await app.plan(desk, "Go.")).output.returns, run.mock.calls]).toEqual(["t0", []]);
  await app.plan(reader, "Go.");
  expect((await (await app.start(reader, "Go.")).outcome()).output).toBe("seen");
});

describe("a member's report", () => {
  const reply = (...steps) =>
    runOnce(
      team({ name: "desk", members: [agent({ name: "a", model: "m" })] }),
      "Go.",
      { models: { m: scriptedModel(steps) } },
      { plan: plan({ assignee: "a" }).json },
    );

  it("is not JSON that its prose quotes", async () => {
    const text = 'The API answered {"status":"failed"} twice.';
    expect((await reply(text)).outcome.output).toBe(text);
  });

  it("declines even with a field too many", async () => {
    expect(
      (await reply({ json: { status: "declined", summary: "Not mine.", reason: "x" } })).outcome.chain,
    ).toMatchObject([{ status: "failed" }]);
  });

  it("is asked for again if its confidence is no fraction", async () => {
    const report = (confidence) => ({ json: { status: "done", data: "Yes.", confidence } });
    expect((await reply(report(20), report("0.8"))).outcome.confidence).toBe(0.8);
  });
});

describe("a flow that paid and then failed", () => {
  function payThenMail() {
    let [sent, calls] = [0, 0];
    const paid = vi.fn(() => "paid");
    const mail = tool({ name: "mail", effect: "read", run: () => calls++ || refuse("down", "Down.") });
    return {
      paid,
      steps: flow({ name: "steps" })
        .step("a", payThat(paid), { input: () => ({ at: sent++ }) })
        .step("b", mail, { needs: ["a"] })
        .returns("b"),
    };
  }

  it("goes on from its failure when a team with no lead is given another try", async () => {
    const { paid, steps } = payThenMail();
    const { app, outcome } = await runOnce(
      team({ name: "desk", members: [steps] }),
      null,
      {},
      { plan: plan({ assignee: "steps" }).json },
    );
    expect([
      (await (await app.approve(outcome.asks[0].id, { by: "p" })).outcome()).status,
      paid.mock.calls.length,
    ]).toEqual(["done", 1]);
  });

  it("asks before it pays with other arguments when it is planned again", async () => {
    const { paid, steps } = payThenMail();
    const { outcome } = await led(
      [steps],
      [plan({ assignee: "steps", input: 1 }), plan({ assignee: "steps", input: 2 })],
    );
    expect([outcome.asks[0].kind, paid.mock.calls.length]).toEqual(["approval", 1]);
  });
});

describe("a schema that transforms", () => {
  const input = z.object({
    amount: z.number().transform((dollars) => dollars * 100),
    note: z.string().optional(),
  });

  it("is applied once to an edit", async () => {
    const { app, outcome } = await runOnce(
      payThat(({ amount }) => amount, { input, approval: true }),
      { amount: 5 },
    );
    const [ask] = outcome.asks;
    expect(
      (await (await app.approve(ask.id, { by: "p", input: { ...ask.input, note: "b" } })).outcome()).output,
    ).toBe(500);
  });

  it("is applied once for a fallback", async () => {
    const fallbacks = [payThat(({ amount }) => amount, { name: "other", input })];
    const steps = flow({ name: "steps" })
      .step(
        "a",
        payThat(() => unavailable("Down."), { input, retries: 0, fallbacks }),
      )
      .returns("a");
    expect((await runOnce(steps, { amount: 5 })).outcome.output).toBe(500);
  });
});

it("a replan can set back what the first plan changed", async () => {
  const states = [];
  const set = tool({ name: "set", effect: "idempotent", run: (to) => states.push(to) });
  const first = plan(
    { assignee: "set", input: "open" },
    { assignee: "set", input: "shipped" },
    { assignee: "broken", depends_on: ["t1"] },
  );
  await led(
    [set, broken],
    [first, { json: { tasks: [{ task_id: "t5", assignee: "set", input: "open" }], returns: "t5" } }],
  );
  expect(states).toEqual(["open", "shipped", "open"]);
});

it("a replan does not launder a doubtful result", async () => {
  const scan = tool({ name: "scan", effect: "read", run: (_, { doubt }) => doubt(0.2, "Blurred.") ?? 999 });
  const second = { json: { tasks: [{ task_id: "t5", assignee: "pay", input: 999 }], returns: "t5" } };
  const { outcome } = await led(
    [scan, broken, payThat(() => "paid")],
    [plan({ assignee: "scan" }, { assignee: "broken", depends_on: ["t0"] }), second],
  );
  expect(outcome.asks).toMatchObject([{ message: expect.stringContaining("doubtful") }]);
});

it("a stale entry does not stand in for a refusal", async () => {
  const run = vi.fn(() => refuse("not-allowed", "Access revoked.")).mockReturnValueOnce("secret");
  const steps = flow({ name: "steps", cache: { for: 1, stale: "1h" } })
    .step("a", tool({ name: "read", effect: "read", run }))
    .returns("a");
  const { app } = await runOnce(steps);
  await new Promise((resolve) => setTimeout(resolve, 5));
  expect((await (await app.start(steps, null)).outcome()).error?.code).toBe("not-allowed");
});

it("an edit that raises a call to another approver goes to that approver", async () => {
  const approval = ({ dollars }) => ({ to: dollars > 10_000 ? "cfo" : "support" });
  const { app, outcome } = await runOnce(
    payThat(() => "paid", { approval }),
    { dollars: 300 },
  );
  const run = await app.approve(outcome.asks[0].id, { by: "p", input: { dollars: 90_000 } });
  expect((await run.outcome()).asks).toMatchObject([{ to: "cfo", input: { dollars: 90_000 } }]);
});

it("an outcome holds nothing that an output guard removed, nor a model's key", async () => {
  const apiKey = "sk-0123456789abcdef";
  const leaky = tool({ name: "leaky", effect: "read", run: () => `card 4111 ${apiKey}` });
  const steps = flow({ name: "steps", guards: { output: (text) => text.replace("4111", "[card]") } })
    .step("a", leaky)
    .returns("a");
  const { outcome } = await runOnce(steps, null, { models: { m: { model: "openai/gpt-5", apiKey } } });
  expect(outcome.output).toBe("card [card] [redacted]");
  expect(JSON.stringify(outcome)).not.toContain("card 4111");
});

it("a limit on a runnable with checks holds over all its tries", async () => {
  const model = scriptedModel(() => ({ text: "No.", usage: { inputTokens: 100, outputTokens: 1900 } }));
  const steps = flow({ name: "steps" })
    .step("a", agent({ name: "a", model: "m", checks: [() => false], limits: { tokens: 2500 } }))
    .returns("a");
  expect([
    (await runOnce(steps, "Go.", { models: { m: model } })).outcome.asks[0].kind,
    model.calls.length,
  ]).toEqual(["budget", 1]);
});

it("a business key gives no requester another's result", async () => {
  const app = await openApp({ runs: [payThat((_, { requester }) => requester.id, { dedupe: () => "A" })] });
  const as = async (id) => (await app.start("pay", null, { requester: { id } })).outcome();
  expect([(await as("alice")).output, (await as("bob")).asks[0].kind]).toEqual(["alice", "write-conflict"]);
});

it("a long back-off parks the run", async () => {
  const { outcome } = await runOnce(
    tool({ name: "slow", effect: "read", run: () => unavailable("Later.", { retryAfterMs: 3_600_000 }) }),
  );
  expect(outcome).toMatchObject({ status: "waiting", waits: [{ path: "slow" }] });
});

it("a conversation that the caller keeps passes the input guard too", async () => {
  const model = scriptedModel(["Fine."]);
  const a = agent({ name: "a", model: "m", guards: { input: (text) => text.replace("4111", "[card]") } });
  await runOnce(
    a,
    "And now?",
    { models: { m: model } },
    { history: [{ request: "Use 4111", answer: "Noted." }] },
  );
  expect(model.calls[0].prompt).toContain("Use [card]");
});

it("an agent is told when a person has changed its arguments", async () => {
  const model = scriptedModel([{ calls: [{ name: "pay", input: { cents: 900 } }] }, "Done."]);
  const a = agent({ name: "a", model: "m", tools: [payThat(() => "ok", { approval: true })] });
  const { app, outcome } = await runOnce(a, "Go.", { models: { m: model } });
  await (await app.approve(outcome.asks[0].id, { by: "p", input: { cents: 100 } })).outcome();
  expect(model.calls[1].messages.at(-1).text).toContain('"arguments":{"cents":100}');
});

it("a plan with no goal shows a member no field that it does not name", async () => {
  const model = scriptedModel(["Fine."]);
  const desk = team({ name: "desk", members: [agent({ name: "a", model: "m" })] });
  await runOnce(
    desk,
    { order: "A", ssn: "secret" },
    { models: { m: model } },
    { plan: plan({ assignee: "a", input: "$input.order" }).json },
  );
  expect(model.calls[0].prompt).not.toContain("secret");
});

it("a failure that another tool makes good lowers nothing", async () => {
  const tools = [
    tool({ name: "main", effect: "read", retries: 0, run: () => JSON.parse("{") }),
    tool({ name: "mirror", effect: "read", run: () => 1 }),
  ];
  const model = scriptedModel([
    ...["main", "mirror"].map((name) => ({ calls: [{ name, input: { id: "A" } }] })),
    "Found.",
  ]);
  expect(
    (await runOnce(agent({ name: "a", model: "m", tools }), "Go.", { models: { m: model } })).outcome
      .confidence,
  ).toBe(1);
});

it.each(["declined", "doubted", "write-conflict"])(
  "a tool's refusal as %s is only a refusal",
  async (code) => {
    const tasks = [{ task_id: "t0", assignee: "pay", optional: true }];
    const { outcome } = await runOnce(
      team({ name: "desk", members: [payThat(() => refuse(code, "No."))] }),
      null,
      {},
      { plan: { tasks } },
    );
    expect(outcome).toMatchObject({ status: "done", missing: [{ code }] });
  },
);

it("a lead rewrites a returned answer that does not fit the team's output", async () => {
  const members = [tool({ name: "loose", effect: "read", run: () => "thirty" })];
  const desk = team({ name: "desk", lead: { model: "m" }, members, output: z.object({ total: z.number() }) });
  const model = scriptedModel([plan({ assignee: "loose" }), { json: { total: 30 } }]);
  expect((await runOnce(desk, "Go.", { models: { m: model } })).outcome.output).toEqual({ total: 30 });
});
