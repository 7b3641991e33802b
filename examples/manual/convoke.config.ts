import { agent, defineConfig, team } from "convoke";
import { findOrder, refund, refundOrder } from "./refunds.js";

const clerk = agent({
  name: "clerk",
  description: "Decides whether an order may be refunded, and refunds it.",
  model: "smart",
  instructions: "Refund an order only if it arrived damaged.",
  tools: [refund],
});

export const desk = team({
  name: "desk",
  lead: { model: "smart", instructions: "Settle the customer's request." },
  members: [findOrder, clerk],
  limits: { tokens: 40_000 },
});

export default defineConfig({
  models: { smart: "deepseek/deepseek-v4-flash" },
  runs: [desk, refundOrder],
});
