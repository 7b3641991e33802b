/** Runs that hold a secret in every place that is not a requester's to read. Their models are scripted. */
import { agent, flow, httpTool, panel, refuse, router, team, tool, unavailable, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";

export const SECRETS = /SECRET-[\w-]+/g;

const read = (name, run, more = {}) => tool({ name, effect: "read", retries: 0, run, ...more });
const only = (name, step, more = {}) =>
  flow({ name, ...more })
    .step("a", step)
    .returns("a");
const mask = (text) => text.replace(SECRETS, "****");
const thrower = (message) => () => {
  throw new Error(message);
};
const call = (name, input) => ({ calls: [{ name, input }] });
const turns = (...steps) =>
  scriptedModel(({ messages }) => steps[messages.filter(({ role }) => role === "assistant").length]);

const account = read("account", () => ({ card: "SECRET-result" }));
const crashes = read("crashes", thrower("postgres://app:SECRET-password@db is down"));
const unsure = read("unsure", (_, context) => {
  context.doubt(0.2, "SECRET-doubt");
  return "SECRET-guess";
});
const note = tool({ name: "note", effect: "idempotent", run: () => "SECRET-receipt" });
const refund = tool({ name: "refund", effect: "once", approval: { to: "leads" }, run: () => "paid" });
const charge = tool({ name: "charge", effect: "once", run: thrower("SECRET-gateway") });
const clerk = agent({ name: "clerk", model: "clerk", instructions: "SECRET-prompt", tools: [account] });
const closer = agent({ name: "closer", model: "closer" });
const asker = (name, options) => agent({ name, model: "asker", ...options });
const voter = (name, vote) => read(name, () => vote);

const PLAN = {
  goal: "SECRET-goal",
  tasks: [
    { task_id: "t1", assignee: "clerk", description: "SECRET-task", input: "SECRET-argument" },
    { task_id: "t2", assignee: "closer", input: "$t1" },
  ],
  returns: "t2",
};

export const models = () => ({
  clerk: turns(call("account", {}), "The card is SECRET-reply."),
  closer: turns("It has shipped."),
  asker: turns(call("ask_requester", { question: "Is it SECRET-question" }), "Thanks."),
  lead: scriptedModel(() => ({ json: PLAN })),
  stuck: scriptedModel(() => ({ json: { tasks: [{ task_id: "t1", assignee: "crashes" }] } })),
  down: scriptedModel(() => ({ error: { status: 400, message: "SECRET-provider" } })),
});

/** Each runnable, and the secrets that a viewer finds in its run. `shop` answers 404 with a secret in its body. */
export const scenarios = (shop: string) => [
  [agent({ name: "guarded", model: "clerk", tools: [account], guards: { output: mask } }), ["result"]],
  [
    team({ name: "desk", lead: { model: "lead" }, members: [clerk, closer] }),
    ["goal", "task", "argument", "result", "reply"],
  ],
  [team({ name: "reviewed", lead: { model: "lead" }, members: [clerk, closer], review: true }), ["goal"]],
  [team({ name: "escalates", lead: { model: "stuck" }, members: [crashes] }), ["password"]],
  [router({ name: "front", members: [only("routed", crashes)] }), ["password"]],
  [crashes, ["password"]],
  [read("outage", () => unavailable("SECRET-host is down")), ["host"]],
  [agent({ name: "modelless", model: "down" }), ["provider"]],
  [httpTool({ name: "fetches", description: "Reads the shop.", method: "POST", url: shop }), ["body"]],
  [read("misshapen", () => ({ "SECRET-field": 1 }), { output: z.strictObject({}) }), ["field"]],
  [read("checked", () => "SECRET-draft", { checks: [() => "SECRET-check"] }), ["draft", "check"]],
  [
    only(
      "refuses",
      read("declines", () => refuse("declined", "Card SECRET-refusal")),
      { guards: { output: mask } },
    ),
    ["refusal"],
  ],
  [
    flow({ name: "partial" })
      .step("a", crashes, { optional: true })
      .step("b", note, { input: () => "SECRET-written" })
      .step("c", unsure)
      .returns(() => "Done."),
    ["password", "written", "receipt", "doubt", "guess"],
  ],
  [
    panel({
      name: "jury",
      members: [voter("one", "yes"), voter("two", "yes"), voter("three", "SECRET-dissent")],
    }),
    ["dissent"],
  ],
  [panel({ name: "split", members: [voter("left", "SECRET-left"), voter("right", "no")] }), ["left"]],
  [
    flow({ name: "approves" })
      .step("a", refund, { input: () => "SECRET-amount" })
      .returns("a"),
    ["amount"],
  ],
  [only("unknown", charge), ["gateway"]],
  [asker("wonders", { questions: true, guards: { output: mask } }), []],
  [asker("consults", { questions: { to: "leads" } }), ["question"]],
  [
    flow({ name: "waits" })
      .step("a", wait({ name: "parcel", signal: "back" }), { input: () => ({ key: "SECRET-key" }) })
      .returns("a"),
    ["key"],
  ],
];
