import { agent, flow, panel, router, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { runOnce } from "../support/apps.js";

const writer = agent({ name: "writer", description: "Writes.", model: "m" });
const echo = tool({ name: "echo", description: "Echoes.", effect: "read", run: () => "Hi." });
const plan = { json: { goal: "Greet.", tasks: [{ task_id: "t1", assignee: "echo" }] } };
const refused = { error: { status: 400 } };
const calling = { calls: [{ name: "echo" }] };
const led = team({ name: "t", lead: { model: "m" }, members: [echo] });
const checked = (checks) => agent({ name: "checked", model: "m", checks });
const batched = agent({ name: "item", model: "m", batch: 2 });
const pair = (one) =>
  flow({ name: "pair" })
    .each("all", one, { items: () => ["a", "b"] })
    .returns("all");

it.each([
  ["an agent", writer, [refused], ["Done."]],
  ["an agent's second turn", agent({ name: "a", model: "m", tools: [echo] }), [calling, refused], ["Done."]],
  ["a flow's step", flow({ name: "f" }).step("one", writer).returns("one"), [refused], ["Done."]],
  ["a lead's plan", led, [refused], [plan, "Done."]],
  ["a lead's answer", led, [plan, refused], ["Done."]],
  ["a router's member", router({ name: "r", members: [writer] }), [refused], ["Done."]],
  [
    "a panel's members",
    panel({ name: "p", members: [writer, agent({ name: "other", model: "m" })] }),
    [refused, refused],
    ["Done.", "Done."],
  ],
  ["a try under checks", checked([() => true]), [refused], ["Done."]],
  [
    "a reviewer",
    checked([agent({ name: "reviewer", model: "m" })]),
    ["Done.", refused],
    [{ json: { pass: true, reasons: [] } }],
  ],
  [
    "a batch",
    pair(batched),
    [refused],
    [{ json: { answers: [0, 1].map((item) => ({ item, data: "Done." })) } }],
  ],
])("a retry pays once for the model call that failed in %s", async (_, runnable, before, after) => {
  const m = scriptedModel([...before, ...after]);
  const { run, outcome } = await runOnce(runnable, "Go.", { models: { m } });
  expect([outcome.status, m.calls.length]).toEqual(["failed", before.length]);
  await run.retry();
  const { status, output } = await run.outcome();
  expect([status, ...new Set([output].flat())]).toEqual(["done", "Done."]);
  m.assertDone();
});
