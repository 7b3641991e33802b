import { defineConfig, refuse, team, tool } from "convoke";

const ORDERS = new Map([
  ["A-17", { item: "kettle", cents: 3_900 }],
  ["A-18", { item: "espresso machine", cents: 64_900 }],
]);

// Schemas are plain JSON Schema here. A Standard Schema, such as Zod's, works too.
const text = { type: "string" };
const integer = { type: "integer" };
const fields = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });

const findOrder = tool({
  name: "find_order",
  description: "Looks up what was bought, and what was paid.",
  input: fields({ orderId: text }),
  output: fields({ item: text, cents: integer }),
  effect: "read",
  run: ({ orderId }: { orderId: string }) =>
    ORDERS.get(orderId) ?? refuse("not-found", `There is no order ${orderId}.`),
});

const refund = tool({
  name: "refund",
  description: "Pays an order's money back.",
  input: fields({ orderId: text, cents: integer }),
  output: fields({ receipt: text }),
  effect: "once", // never repeated without a person's say-so, even after a crash
  dedupe: ({ orderId }) => orderId, // one refund for an order, however many runs ask
  approval: ({ cents }) => cents > 20_000, // try: convoke run returns '{"orderId":"A-18"}'
  run: ({ orderId, cents }: { orderId: string; cents: number }) => ({
    receipt: `${orderId}: $${(cents / 100).toFixed(2)} refunded`,
  }),
});

// With no lead, the plan is worked out from the members' inputs and outputs. See it: convoke plan
const returns = team({
  name: "returns",
  description: "Refunds an order.",
  input: fields({ orderId: { ...text, default: "A-17" } }),
  output: fields({ item: text, receipt: text }),
  members: [findOrder, refund],
});

// To have a model plan from free text, put DEEPSEEK_API_KEY=... in a .env file beside this one, uncomment
// this team, add it to `runs`, and try: convoke run desk "The kettle from order A-17 leaks."
//
// const desk = team({
//   name: "desk",
//   lead: { model: "smart", instructions: "Settle the customer's request." },
//   members: [findOrder, refund],
// });

export default defineConfig({
  // Also openai/, anthropic/, google/, qwen/, ollama/, or { baseURL, model } for a compatible server.
  models: { smart: "deepseek/deepseek-v4-flash" },
  runs: [returns],
});
