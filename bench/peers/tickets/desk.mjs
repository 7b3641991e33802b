import { approveAll, customerOf, loadRetail, wrongRecords } from "../../../checks/retail.ts";
import { open } from "../../../dist/index.js";
import { customer } from "../../../examples/after-sales/customer.ts";
import { POLICY } from "../../../examples/after-sales/policy.ts";
import { openShop } from "../../../examples/after-sales/sqlite-shop.ts";
import { ticketsTeam } from "../../../examples/after-sales/tickets-team.ts";
import { shopTools } from "../../../examples/after-sales/tools.ts";

export const { records, tickets } = loadRetail();

/** The example lead's instructions, less what speaks of plans. */
const SUPERVISOR = `You run a shop's after-sales desk. The customer is signed in.
Give one task to each agent that the ticket may concern.
You cannot see whether an order is pending or delivered. If the ticket leaves that open, use both agents: each acts only on its own kind of order.
Where one wish applies only if another fails, wait for the other.`;

const ALONE = [
  "You work at a shop's after-sales desk. Begin with get_account.",
  ...Object.values(POLICY),
  "Make independent calls in the same turn. End with a short reply to the customer, in the ticket's language: what was done, with amounts, and what was not, with the reason.",
].join("\n");

/** The example's team as plain data, from which each peer builds its own. */
export function describeTeam() {
  // Describing calls no tool, so it needs no shop.
  const tools = shopTools({});
  const agents = ticketsTeam(tools).parts.filter(({ spec }) => spec.kind === "agent");
  // What Convoke's code looks up, a peer's agent has as a tool.
  const partsOf = ({ spec }) => [...spec.tools.map((name) => tools[name]), tools.get_account];
  const lookUpsOf = (some) => ["named_items", ...some.flatMap(({ spec }) => spec.lookUps.swaps ?? [])];
  const toolsOf = (parts) =>
    [...new Set(parts)].map(({ spec: { name, description, input } }) => ({ name, description, input }));
  return {
    supervisor: SUPERVISOR,
    members: agents.map((agent) => {
      const { name, description, instructions } = agent.spec;
      return {
        name,
        description,
        instructions,
        lookUps: lookUpsOf([agent]),
        tools: toolsOf(partsOf(agent)),
      };
    }),
    alone: {
      name: "desk",
      instructions: ALONE,
      lookUps: lookUpsOf(agents),
      tools: toolsOf(agents.flatMap(partsOf)),
    },
  };
}

/** A fresh shop for one ticket. Peers reach it through `call`, so they run the very tools that Convoke does. */
export function openDesk(ticket) {
  const shop = openShop(":memory:", records);
  const tools = shopTools(shop);
  const requester = customer(customerOf(ticket, records));
  let opening;
  return {
    tools,
    requester,
    async call(name, input, viewed = false) {
      opening ??= open({ store: ":memory:", runs: Object.values(tools) });
      const app = await opening;
      const { output, error } = await approveAll(
        app,
        await app.start(name, input, { requester }),
        "the benchmark",
      );
      if (error) return { error: { code: error.code, message: error.message } };
      return (viewed ? tools[name].code.functions.view?.(output) : undefined) ?? output;
    },
    wrongRecords: () => wrongRecords(records, shop.records(), ticket.changed),
    async close() {
      await (await opening)?.close();
      shop.close();
    },
  };
}
