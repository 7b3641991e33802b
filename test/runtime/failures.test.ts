import { readFileSync } from "node:fs";
import { agent, ConvokeError, falsePremise, flow, refuse, remote, team, tool, unavailable } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { SECRET, scriptedWorker, serve } from "../remote/support.js";
import { openApp, runOnce } from "../support/apps.js";

/** Every code that the manual lists, so that a new one is walked too. */
const CODES = [
  ...new Set(
    readFileSync("docs/reference/errors.md", "utf8")
      .split("\n")
      .flatMap((line) => line.match(/^\| (`.*?) \|/)?.[1].match(/[a-z-]+/g) ?? []),
  ),
];
const reading = (run, more = {}) => tool({ name: "coupon", effect: "read", run, ...more });
const plan = (more = {}) => ({ tasks: [{ task_id: "t1", assignee: "coupon", ...more }] });
const model = () =>
  scriptedModel(({ tools, messages, system }) => {
    if (tools.includes("coupon") && messages.length === 1) return { calls: [{ name: "coupon", input: {} }] };
    return system.includes("task_id") ? { json: plan({ optional: true }) } : "It is not valid.";
  });

const ENTRANCES = {
  "a flow's optional step": (coupon) => [
    flow({ name: "top" })
      .step("a", coupon, { optional: true })
      .returns(() => 1),
  ],
  "a team with no lead": (coupon) => [team({ name: "top", members: [coupon] }), { plan: plan() }],
  "a lead's optional task": (coupon) => [team({ name: "top", lead: { model: "m" }, members: [coupon] })],
  "an agent's call": (coupon) => [agent({ name: "top", model: "m", instructions: "Help.", tools: [coupon] })],
  "a look-up": (coupon) => [agent({ name: "top", model: "m", instructions: "Help.", given: { coupon } })],
};

/** All that the engine did, less the code itself. */
async function conduct(entrance, coupon) {
  const [top, start] = entrance(coupon);
  const { run, outcome } = await runOnce(top, "Go.", { store: ":memory:", models: { m: model() } }, start);
  const { status, confidence, asks, missing } = outcome;
  const tasks = (await run.trace()).tasks.map((task) => [task.path, task.status, task.attempts]);
  return { status, confidence, asks: asks.map(({ kind }) => kind), missing: missing.length, tasks };
}

describe("a user's own code steers nothing", () => {
  it.each(Object.entries(ENTRANCES))("in %s", async (_, entrance) => {
    expect(CODES).toEqual(expect.arrayContaining(["expired", "too-large", "declined", "unread"]));
    const refusing = (code) => reading(() => refuse(code, "No."));
    const guarding = (code) => reading(() => 1, { guards: { input: () => refuse(code, "No.") } });
    for (const made of [refusing, guarding]) {
      const neutral = await conduct(entrance, made("no-such-coupon"));
      for (const code of CODES) expect([code, await conduct(entrance, made(code))]).toEqual([code, neutral]);
    }
  });

  it("from a remote agent, or from a tool inside one", async () => {
    const entrance = ENTRANCES["a team with no lead"];
    const at = ({ url }) => remote({ name: "coupon", url, secret: SECRET, effect: "read" });
    const refusing = async (code) =>
      at(await scriptedWorker(() => ({ status: "refused", code, message: "No." })));
    expect(await conduct(entrance, await refusing("expired"))).toEqual(
      await conduct(entrance, await refusing("no-such-coupon")),
    );
    const pay = tool({
      name: "pay",
      effect: "read",
      run: () => refuse("declined", "The card was declined."),
    });
    const served = at(await serve(flow({ name: "coupon" }).step("a", pay).returns("a")));
    expect((await runOnce(served)).outcome.error).toMatchObject({ code: "refused", declared: true });
  });

  it("when a guard throws another app's error", async () => {
    const input = () => {
      throw new ConvokeError("store", "Another store is down.");
    };
    const top = flow({ name: "top" })
      .step(
        "a",
        reading(() => 1, { guards: { input } }),
      )
      .returns("a");
    expect((await runOnce(top)).outcome.error).toMatchObject({ code: "code-error", origin: "user" });
  });
});

describe("a failure", () => {
  it("says where it came from", async () => {
    const errorOf = async (runnable, m?) =>
      (await runOnce(runnable, null, { models: m && { m } })).outcome.error;
    const helper = agent({ name: "helper", model: "m", instructions: "Help." });
    const list = flow({ name: "list" })
      .each(
        "a",
        reading(() => 1),
        { items: () => 5 },
      )
      .returns("a");
    expect(await errorOf(reading(() => refuse("expired", "No.")))).toMatchObject({
      origin: "user",
      declared: true,
    });
    expect(await errorOf(reading(() => falsePremise("No.")))).toMatchObject({ origin: "user" });
    expect(await errorOf(helper, scriptedModel([{ error: { status: 400 } }]))).toMatchObject({
      origin: "model",
    });
    expect(await errorOf(list)).toMatchObject({ code: "bad-input", origin: "engine" });
  });

  it.each([
    [{ code: "E42", message: "Out of stock." }, "Out of stock. (E42)"],
    [{ status: 502, body: {} }, "status: 502"],
    [Object.create(null), "An object with no message was thrown."],
    [{ error: { code: "E42", message: "Out of stock." } }, "Out of stock. (E42)"],
    [new AggregateError([new Error("No IPv6"), new Error("No IPv4")]), "No IPv6; No IPv4"],
    [new RangeError(), "RangeError"],
    ["text", "text"],
  ])("words a thrown %j", async (thrown, message) => {
    const { outcome } = await runOnce(reading(() => Promise.reject(thrown), { retries: 0 }));
    expect(outcome.error).toMatchObject({ code: "tool-error", message });
  });

  it.each([Number.NaN, -5, "soon"])("is tried again after a retryAfterMs of %s", async (retryAfterMs) => {
    const busy = reading((_, { attempt }) => attempt > 1 || unavailable("Busy.", { retryAfterMs }));
    expect((await runOnce(busy)).outcome.output).toBe(true);
  });

  it("is tried again within a day, however long a wait is asked for", async () => {
    const app = await openApp({ runs: [reading(() => unavailable("Busy.", { retryAfterMs: Infinity }))] });
    const { waits } = await (await app.start("coupon")).outcome();
    expect(Date.parse(waits[0].until) - Date.now()).toBeLessThanOrEqual(86_400_000);
  });
});
