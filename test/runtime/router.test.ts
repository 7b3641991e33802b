import { agent, refuse, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, vi } from "vitest";
import { openApp, runOnce } from "../support/apps.js";

const member = (name, more = {}) => tool({ name, effect: "read", retries: 0, run: () => name, ...more });
const routingOf = async (run) => (await run.trace()).tasks[0].routing;
const phrases = (...words) =>
  ["please", "I need to", "can you", "how do I", "help me", "I want to", "could we", "let me"].flatMap(
    (lead) => words.flatMap((word) => [`${lead} ${word}`, `${lead} ${word} today`]),
  );
const billing = member("billing", {
  examples: phrases("pay my invoice", "see the bill", "支付发票", "查看账单"),
});
const shipping = member("shipping", {
  examples: phrases("track my parcel", "change the delivery", "查询包裹", "修改配送"),
});

async function route(options, text, config = {}, start = {}) {
  const started = await runOnce(router({ name: "front", ...options }), text, config, start);
  return { ...started, routing: await routingOf(started.run) };
}

describe("rules", () => {
  const members = [member("a"), member("b", { tags: ["vip"] })];
  const rules = [
    { keywords: ["pay", "退款"], to: "a" },
    { pattern: "order #\\d+", to: "vip" },
  ];

  it.each([
    ["a keyword", "Can I PAY now?", "a"],
    ["a Chinese keyword", "我要退款", "a"],
    ["a pattern, for a tag", "Order #17", "b"],
    ["the request's own tag", { text: "Hello", tags: ["vip"] }, "b"],
    ["nothing on part of a word", "My PayPal", undefined],
  ])("settle %s", async (_, text, output) => {
    expect((await route({ members, rules }, text)).outcome.output).toBe(output);
  });

  it("come after permission, and a single candidate skips ranking", async () => {
    const scoped = [member("a", { scopes: ["admin"] }), member("b")];
    const { outcome, routing } = await route(
      { members: scoped, rules: [rules[0]] },
      "pay",
      {},
      { requester: { id: "u" } },
    );
    expect([outcome.output, routing.reason]).toEqual(["b", "It is the only candidate."]);
  });

  it("are checked when they are defined", () => {
    expect(() => router({ name: "r", members, rules: [{ keywords: ["x"], to: "vi" }] })).toThrow(
      'Did you mean "vip"?',
    );
    expect(() => router({ name: "r", members, rules: [{ pattern: "(?=x)", to: "a" }] })).toThrow("RE2");
  });
});

describe("the classifier", () => {
  it.each([
    ["could you track my parcel", "shipping"],
    ["please 查看账单", "billing"],
  ])("settles %s with no model", async (text, output) => {
    const { outcome, routing } = await route({ members: [billing, shipping] }, text);
    expect([outcome.output, routing.stage]).toEqual([output, "classifier"]);
    expect(routing.scores[output]).toBeGreaterThan(0.5);
  });

  it("leaves what fits nobody to a person, whose choice it then knows, for that tenant only", async () => {
    const text = "zebra xylophone";
    const { app, outcome } = await route({ members: [billing, shipping] }, text);
    expect(outcome.asks).toMatchObject([
      { kind: "routing", schema: { enum: expect.arrayContaining(["billing", "shipping"]) } },
    ]);
    const run = await app.answer(outcome.asks[0].id, { by: "p", value: "billing" });
    expect([(await run.outcome()).output, (await routingOf(run)).stage]).toEqual(["billing", "person"]);
    expect((await (await app.start("front", text)).outcome()).output).toBe("billing");
    expect((await (await app.start("front", text, { tenant: "other" })).outcome()).status).toBe("waiting");
  });

  it("takes corrections with no restart, and learns from them beyond their own words", async () => {
    const app = await openApp({ runs: [router({ name: "front", members: [billing, shipping] })] });
    for (const text of phrases("claim customs duty", "appeal customs duty")) {
      const run = await app.start("front", text);
      await run.outcome();
      await run.correct("billing", { by: "p" });
    }
    const settled = async () =>
      (await (await app.start("front", "can you please claim customs duty")).outcome()).output;
    await vi.waitFor(async () => expect(await settled()).toBe("billing"), { timeout: 30_000, interval: 300 });
  });
});

it.each([
  [
    "hands it to a person by declining",
    { json: { status: "declined", summary: "Not a bill." } },
    { asks: [{ kind: "routing", message: expect.stringContaining('"clerk" declined it: Not a bill.') }] },
  ],
  ["otherwise answers in plain text", "Paid.", { output: "Paid." }],
])("a chosen agent that may decline %s", async (_, reply, expected) => {
  const model = scriptedModel([reply]);
  const clerk = agent({ name: "clerk", model: "m", instructions: "Pay bills.", declines: "All else." });
  const options = { members: [clerk, shipping], rules: [{ keywords: ["pay"], to: "clerk" }] };
  expect((await route(options, "pay", { models: { m: model } })).outcome).toMatchObject(expected);
  expect(model.calls[0].system).toContain("declined (not your job)");
});

describe("a model", () => {
  it("chooses among the short list only, by category first where there are many", async () => {
    const members = Array.from({ length: 30 }, (_, n) =>
      member(`m${n}`, { tags: [`topic${n % 5}`], description: `Does job ${n}.` }),
    );
    const model = scriptedModel([
      { json: { choices: ["nobody"] } },
      { json: { choices: ["topic2"] } },
      { json: { reason: "Fits.", choices: ["m7"] } },
    ]);
    const { outcome, routing } = await route({ members, model: "m" }, "Hello", { models: { m: model } });
    expect([outcome.output, routing.stage, routing.reason]).toEqual(["m7", "model", "Fits."]);
    expect(model.calls[2].system.match(/Does job/g)).toHaveLength(6);
  });
});

describe("an auction", () => {
  const rules = [{ keywords: ["job"], to: "worker" }];
  const bidder = (name, bid, more = {}) => member(name, { tags: ["worker"], bid, ...more });
  const winners = async (app, count) => {
    const names = [];
    for (let n = 0; n < count; n++) {
      const run = await app.start("front", "job");
      await run.outcome();
      names.push((await routingOf(run)).choice);
    }
    return names;
  };
  const open = (members, more = {}) =>
    openApp({ runs: [router({ name: "front", members, rules })], store: ":memory:", ...more });
  const down = () => Promise.reject(new Error("down"));

  it("is won by the cheaper of two equals", async () => {
    const members = [
      bidder("dear", { confidence: 0.9, cost: 5 }),
      bidder("cheap", () => ({ confidence: 0.9, cost: 2 })),
    ];
    expect((await route({ members, rules }, "job")).routing).toMatchObject({
      stage: "auction",
      choice: "cheap",
      scores: { dear: 0.9 },
    });
  });

  it("is lost by a boaster with a poor record, unless learning is off", async () => {
    const members = [
      bidder("boaster", { confidence: 1, cost: 1 }, { run: down }),
      bidder("modest", { confidence: 0.8, cost: 2 }),
    ];
    expect(await winners(await open(members), 4)).toEqual(["boaster", "modest", "modest", "modest"]);
    expect(await winners(await open(members, { learning: false }), 2)).toEqual(["boaster", "boaster"]);
  });

  it("goes to a person when no bid in time reaches the threshold", async () => {
    const members = [
      bidder("unsure", { confidence: 0.5 }),
      bidder("late", () => new Promise(() => {})),
      bidder("odd", () => ({ confidence: 9 })),
    ];
    const { outcome } = await route({ members, rules, bidTimeout: 200 }, "job");
    expect(outcome.asks).toMatchObject([{ kind: "routing", input: { unsure: 0.5 } }]);
  });

  it("moves work away from one of two equals that fails 40% of the time, and back once it recovers", async () => {
    let [ill, calls] = [false, 0];
    const run = () => (ill && [1, 3].includes(calls++ % 5) ? down() : "a");
    const app = await open([bidder("a", undefined, { run }), bidder("b")]);
    const shareOfA = async (count) =>
      (await winners(app, count)).filter((name) => name === "a").length / count;
    expect(await shareOfA(40)).toBe(0.5);
    ill = true;
    await shareOfA(25);
    expect(await shareOfA(50)).toBeLessThan(0.15);
    ill = false;
    await shareOfA(75);
    expect(await shareOfA(40)).toBeGreaterThanOrEqual(0.45);
  });

  it("holds no refusal against a member", async () => {
    const members = [
      bidder("a", { confidence: 1, cost: 1 }, { run: () => refuse("not-found", "None.") }),
      bidder("b", { confidence: 1, cost: 2 }),
    ];
    expect(await winners(await open(members), 3)).toEqual(["a", "a", "a"]);
  });
});

describe("a lead", () => {
  const plan = (assignee, description) => ({
    json: { tasks: [{ task_id: "t1", assignee, description }], returns: "t1" },
  });
  const lead = (members, steps, text = "Go.") => {
    const model = scriptedModel(steps);
    return runOnce(team({ name: "desk", lead: { model: "m" }, members }), text, {
      models: { m: model },
    }).then((started) => ({ ...started, model }));
  };

  it("of 500 members is shown the relevant few, in a prompt under twice that for 20", async () => {
    const many = (count) =>
      Array.from({ length: count }, (_, n) =>
        member(`m${n}`, { description: `Handles the topic${n}x of the shop.` }),
      );
    const size = async (count) => {
      const { model, outcome } = await lead(
        many(count),
        [plan(`m${count - 1}`)],
        `A question on topic${count - 1}x.`,
      );
      expect([outcome.output, model.calls[0].system.includes(`m${count - 1}(`)]).toEqual([
        `m${count - 1}`,
        true,
      ]);
      return model.calls[0].prompt.length + JSON.stringify(model.calls[0].schema).length;
    };
    expect(await size(500)).toBeLessThan(2 * (await size(20)));
  });

  const tracker = (name, more = {}) => member(name, { description: "Track a parcel.", ...more });
  const others = [
    member("billing", { description: "Explain an invoice." }),
    agent({ name: "poet", model: "m", description: "Write verse." }),
  ];

  it("that misnames a member has the task go to the closest, and the journal says so", async () => {
    const { outcome, run } = await lead(
      [tracker("logistics"), ...others],
      [plan("parcel_tracker", "Track the parcel")],
    );
    expect(outcome.output).toBe("logistics");
    expect((await run.trace()).plans[0].repairs).toEqual([
      'Task "t1" named "parcel_tracker", and went to "logistics" by closest capability.',
    ]);
  });

  it("has it auctioned where several fit", async () => {
    const members = [
      tracker("x1", { bid: { confidence: 0.9, cost: 2 } }),
      tracker("x2", { bid: { confidence: 0.9, cost: 1 } }),
      ...others,
    ];
    expect((await lead(members, [plan("parcel_tracker", "Track the parcel")])).outcome.output).toBe("x2");
  });

  it.each([
    ["whose contract does not fit", { input: { type: "object", required: ["code"] } }],
    ["that writes unasked", { effect: "idempotent" }],
  ])("plans again rather than have it go to a member %s", async (_, more) => {
    const { outcome } = await lead(
      [tracker("logistics", more), ...others],
      [plan("parcel_tracker", "Track the parcel"), plan("billing")],
    );
    expect(outcome.output).toBe("billing");
  });
});

describe("a once tool needs approval where its router only guessed", () => {
  const close = (name) => member(name, { effect: "once" });

  it("by auction after a model", async () => {
    const m = scriptedModel([{ json: { choices: ["a", "b"] } }]);
    expect(
      (await route({ members: [close("a"), close("b")], model: "m" }, "Hi", { models: { m } })).outcome
        .asks[0].kind,
    ).toBe("approval");
  });

  it("because the others were out of reach", async () => {
    const members = [close("a"), member("b", { scopes: ["admin"] })];
    expect((await route({ members }, "Hi", {}, { requester: { id: "u" } })).outcome.asks[0].kind).toBe(
      "approval",
    );
  });
});

it("a correction comes before the rule that it corrects", async () => {
  const { app, run } = await route(
    { members: [member("a"), member("b")], rules: [{ keywords: ["pay"], to: "a" }] },
    "pay",
  );
  await run.correct("b", { by: "p" });
  expect((await (await app.start("front", "pay")).outcome()).output).toBe("b");
});
