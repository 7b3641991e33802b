import type { Case, Fixture } from "convoke/eval";
import { customerOf, loadRetail, wrongRecords } from "../../checks/retail.js";
import { customer } from "../after-sales/customer.js";
import { openShop } from "../after-sales/sqlite-shop.js";
import { ticketsTeam } from "../after-sales/tickets-team.js";
import { shopTools } from "../after-sales/tools.js";
import { CAPS, MAX_TURNS, REPLANS } from "./caps.js";
import { oneAgent } from "./one-agent.js";

// The tickets are adapted from tau2-bench (Sierra Research, Barres et al. 2025, MIT).
const { records, tickets } = loadRetail();

export const cases: Case[] = tickets.map((ticket) => ({
  id: ticket.id,
  input: ticket.text,
  requester: customer(customerOf(ticket, records)),
}));

/** Each trial gets a fresh shop, and must leave exactly the records that its ticket changes. */
export function setup({ id, run }: Case): Fixture {
  const shop = openShop(":memory:", records);
  const tools = shopTools(shop);
  const changed = tickets.find((ticket) => ticket.id === id)?.changed ?? {};
  return {
    run:
      run === "one_agent"
        ? oneAgent(tools, { ...CAPS, maxTurns: MAX_TURNS })
        : ticketsTeam(tools, { ...CAPS, maxTurns: MAX_TURNS, replans: REPLANS }),
    check: () =>
      wrongRecords(records, shop.records(), changed).map((record) => `${record} is not as it must be`),
    close: shop.close,
  };
}
