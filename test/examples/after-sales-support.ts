import { fileURLToPath } from "node:url";
import type { Config } from "convoke";
import { onTestFinished } from "vitest";
import { customer } from "../../examples/after-sales/customer.js";
import { createDesk } from "../../examples/after-sales/desk.js";
import { openShop, readRecords } from "../../examples/after-sales/sqlite-shop.js";
import { openApp } from "../support/apps.js";

export const SEED = readRecords(
  fileURLToPath(new URL("../../examples/after-sales/shop.json", import.meta.url)),
);

export function freshShop(records = SEED) {
  const shop = openShop(":memory:", records);
  onTestFinished(shop.close);
  return shop;
}

/** The desk on a fresh shop. `ask` runs a team or a single tool, by name, for a signed-in customer. */
export async function openDesk(models?: Config["models"], records = SEED) {
  const shop = freshShop(records);
  const { tools, returns, tickets } = createDesk(shop);
  const app = await openApp({ models, runs: [returns, tickets, ...Object.values(tools)] });
  const ask = async (who: string, name: string, input: unknown) =>
    (await app.start(name, input, { requester: customer(who) })).outcome();
  return { shop, app, ask };
}
