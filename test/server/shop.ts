import { agent, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";
import { startDesk } from "./desk.js";

/** A server whose agent "shop" refunds with a manager's approval. A scripted model plays it. */
export async function startShop(steps, { refund: options = {}, ...config } = {}) {
  const refunded = [];
  const refund = tool({
    name: "refund",
    input: z.object({ order: z.string(), amount: z.number() }),
    effect: "once",
    approval: { to: "managers" },
    run: ({ order }) => refunded.push(order),
    ...options,
  });
  const shop = agent({ name: "shop", model: "shop", tools: [refund], handOver: { to: "support" } });
  const model = scriptedModel(steps);
  const desk = await startDesk({ ...config, runs: [shop, refund], models: { shop: model } });
  const [ann, max] = [
    await desk.as("ann", "requester"),
    await desk.as("max", "approver", { groups: ["managers"] }),
  ];
  const inbox = async (who = max) => (await who.get("/v1/asks")).body.asks;
  return { ...desk, refunded, model, ann, max, inbox };
}

export const CONFIRMED = { refund: { confirm: ({ order }) => `Refund order ${order}.`, approval: false } };
