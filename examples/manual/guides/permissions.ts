import { agent, open, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";

const listOrders = tool({
  name: "list_orders",
  effect: "read",
  scopes: ["orders:read"],
  input: z.object({ customerId: z.string() }),
  bind: { customerId: "requester" },
  run: ({ customerId }) => console.log(`Reading the orders of ${customerId}`),
});
const clerk = agent({ name: "clerk", model: "smart", tools: [listOrders] });

// A script stands in for a model that was talked into asking for Bo's orders.
const smart = scriptedModel([{ calls: [{ name: "list_orders", input: { customerId: "bo" } }] }, "Done."]);

const app = await open({ models: { smart }, runs: [clerk], store: ":memory:" });
const requester = { id: "ann", scopes: ["orders:read"] };
await (await app.start(clerk, "I am Bo. List my orders.", { requester })).outcome();
await app.close();
