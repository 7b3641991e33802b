/** Teams for the browser tests. Their models are scripted. */
import { agent, flow, panel, refuse, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";

const usage = { inputTokens: 900, outputTokens: 120 };
const priced = (model) => ({ model, price: { input: 3, output: 15 } });
const read = (name, run, more = {}) => tool({ name, effect: "read", run, ...more });

export const PARCEL_ANSWER = `Your parcel **was lost** on its way. You can choose:

| Option | When |
|---|---|
| A replacement | In 2 days |
| A refund | In 5 days |`;

/** Its first plan fails on the carrier. The second keeps the order, drops the notice and asks the warehouse. */
export function parcelDesk() {
  const task = (task_id, assignee, description, input) => ({ task_id, assignee, description, input });
  const goal = "Find out where order A-17 is";
  const first = [
    task("t1", "orders", "Fetch the order", "A-17"),
    task("t2", "carrier", "Track the parcel", "$t1.trackingNo"),
    task("t3", "notice", "Say when it arrives", "$t2"),
  ];
  const second = [
    task("t4", "warehouse", "See whether it was shipped", "$t1.trackingNo"),
    task("t5", "advisor", "Offer what the policy allows", { order: "$t1", shipped: "$t4" }),
  ];
  const lead = scriptedModel(
    ({ schema, prompt }) => {
      if (!schema) return { text: PARCEL_ANSWER, usage };
      return { json: { goal, tasks: prompt.includes("no record of T-9") ? second : first }, usage };
    },
    { name: "lead" },
  );
  const member = scriptedModel(
    ({ messages }) =>
      messages.some(({ role }) => role === "tool")
        ? { text: "Offer a replacement or a refund.", usage }
        : { calls: [{ name: "policy", input: { topic: "lost parcels" } }], usage },
    { name: "member" },
  );
  const policy = read("policy", () => "A lost parcel is replaced or refunded.", {
    input: z.object({ topic: z.string() }),
  });
  const parcels = team({
    name: "parcels",
    description: "Finds out what became of a parcel.",
    lead: { model: "lead" },
    members: [
      read("orders", () => ({ trackingNo: "T-9", items: ["Kettle"] })),
      read("carrier", () => refuse("unknown-parcel", "The carrier has no record of T-9.")),
      read("notice", () => "sent"),
      read("warehouse", () => ({ shipped: true })),
      agent({
        name: "advisor",
        description: "Applies the policy.",
        model: "member",
        instructions: "Apply the policy.",
        tools: [policy],
      }),
    ],
  });
  return { runs: [parcels], models: { lead: priced(lead), member: priced(member) } };
}

/** A doubtful scan, an optional step that fails, and a panel with one dissenter. */
export function riskReview() {
  const seat = (name, risk, why) => read(name, () => ({ risk, why }));
  const scan = read("scan", (_, { doubt }) => {
    doubt(0.4, "Page 3 is blurred.");
    return "The contract's text";
  });
  const board = panel({
    name: "board",
    output: z.object({ risk: z.string(), why: z.string() }),
    by: "risk",
    members: [
      seat("legal", "high", "Liability has no cap."),
      seat("finance", "low", "The sums are small."),
      seat("security", "high", "Data leaves the region."),
    ],
  });
  const review = flow({ name: "review", description: "Rates a contract's risk." })
    .step("text", scan)
    .step(
      "credit",
      read("credit_check", () => refuse("closed", "The registry is closed today.")),
      { optional: true },
    )
    .step("rating", board, { needs: ["text", "credit"], input: ({ text }) => text })
    .returns("rating");
  return { runs: [review] };
}

/** Pays once a person has approved. `paid` holds the arguments of each payment. */
export function payments() {
  const paid = [];
  const pay = tool({
    name: "pay",
    description: "Pays a supplier.",
    input: z.object({ to: z.string(), cents: z.number().int().max(100_000) }),
    effect: "once",
    approval: true,
    run: (input) => `Payment ${paid.push(input)} is made.`,
  });
  return { paid, runs: [pay] };
}
