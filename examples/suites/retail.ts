import { agent, type Runnable } from "convoke";
import type { Case, Fixture } from "convoke/eval";
import { customerOf, loadRetail, wrongRecords } from "../../checks/retail.js";
import { customer } from "../after-sales/customer.js";
import { POLICY } from "../after-sales/policy.js";
import { openShop } from "../after-sales/sqlite-shop.js";
import { ticketsTeam } from "../after-sales/tickets-team.js";
import { shopTools, type Tools } from "../after-sales/tools.js";
import { CAPS, MAX_TURNS, REPLANS } from "./caps.js";

// The tickets are adapted from tau2-bench (Sierra Research, Barres et al. 2025, MIT).
const { records, tickets } = loadRetail();

export const cases: Case[] = tickets.map((ticket) => ({
  id: ticket.id,
  input: ticket.text,
  requester: customer(customerOf(ticket, records)),
}));

/** What the desk is compared with: the whole policy, every tool, and the desk's budget. */
function oneAgent(tools: Tools): Runnable {
  return agent({
    ...CAPS,
    name: "one_agent",
    model: "desk",
    instructions: [
      "You work at a shop's after-sales desk. Begin with get_account.",
      ...Object.values(POLICY),
      "Make independent calls in the same turn. End with a short reply to the customer, in the ticket's language: what was done, with amounts, and what was not, with the reason.",
    ].join("\n"),
    tools: Object.values(tools),
    maxTurns: MAX_TURNS,
    limits: { tokens: 150_000 },
  });
}

/** Each trial gets a fresh shop, and must leave exactly the records that its ticket changes. */
export function setup({ id, run }: Case): Fixture {
  const shop = openShop(":memory:", records);
  const tools = shopTools(shop);
  const changed = tickets.find((ticket) => ticket.id === id)?.changed ?? {};
  return {
    run:
      run === "one_agent"
        ? oneAgent(tools)
        : ticketsTeam(tools, { ...CAPS, maxTurns: MAX_TURNS, replans: REPLANS }),
    check: () =>
      wrongRecords(records, shop.records(), changed).map((record) => `${record} is not as it must be`),
    close: shop.close,
  };
}
