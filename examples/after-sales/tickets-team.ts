import { agent, type Plan, type Runnable, team } from "convoke";
import { z } from "zod";
import { POLICY } from "./policy.js";
import { TICKET_REQUESTS } from "./requests.js";
import type { Tools } from "./tools.js";

export interface ModelCaps {
  /** For each model call. */
  readonly maxOutputTokens?: number;
  /** For each model call, as in "5m". */
  readonly timeout?: string;
  /** For each agent. */
  readonly maxTurns?: number;
  readonly replans?: number;
}

const EXAMPLE: Plan = {
  goal: "Return a lamp",
  constraints: [],
  tasks: [
    { task_id: "t1", assignee: "get_account", input: {} },
    {
      task_id: "t2",
      assignee: "delivered_orders",
      description: "The return",
      input: "$input",
      depends_on: ["t1"],
    },
  ],
  returns: "t2",
};

const LEAD = `You run a shop's after-sales desk. The customer is signed in.
Begin with get_account. Then give one task to each agent that the ticket may concern, with the input "$input" and depending on get_account's task. The agent reads the ticket itself, so describe its task in a few words.
You cannot see whether an order is pending or delivered. If the ticket leaves that open, use both agents: each acts only on its own kind of order.
Where one wish applies only if another fails, make its task depend on the other.
Each agent writes to the customer. If one is enough, name its task in "returns". For example:
${JSON.stringify(EXAMPLE)}`;

const REPLY = `Deal only with your own part of the ticket; if there is none, say so in one line and change nothing. Call get_account only if you were not given its result. Make independent calls in the same turn.
End with a short reply to the customer, in the ticket's language: what was done, with amounts, and what was not, with the reason.`;

/**
 * A plan cannot hold ids that a look-up has yet to return, so the lead only divides the work. One
 * look-up, which costs no model call, feeds every agent, and each agent holds only the tools of its part.
 * The agents have no input schema, so the lead hands them the ticket by reference and does not retell it.
 */
export function ticketsTeam(tools: Tools, { maxTurns = 8, replans = 2, ...caps }: ModelCaps = {}) {
  const model = { model: "desk", maxOutputTokens: 4096, ...caps };
  const shared = [
    tools.get_account,
    tools.get_product_details,
    tools.calculate,
    tools.transfer_to_human_agents,
  ];
  const specialist = (name: string, description: string, policy: string[], own: Runnable[]) =>
    agent({
      ...model,
      name,
      description,
      instructions: [
        `You work at a shop's after-sales desk. ${description}`,
        POLICY.always,
        ...policy,
        REPLY,
      ].join("\n"),
      tools: [...own, ...shared],
      maxTurns,
    });

  const pending = specialist(
    "pending_orders",
    "Cancels pending orders, changes their items, address or payment, and changes the default address.",
    [POLICY.pending, POLICY.swaps],
    [
      tools.cancel_pending_order,
      tools.modify_pending_order_address,
      tools.modify_pending_order_payment,
      tools.modify_pending_order_items,
      tools.modify_user_address,
    ],
  );
  const delivered = specialist(
    "delivered_orders",
    "Returns and exchanges items of delivered orders.",
    [POLICY.delivered, POLICY.swaps],
    [tools.return_delivered_order_items, tools.exchange_delivered_order_items],
  );
  const questions = specialist(
    "questions",
    "Answers questions on orders, parcels and products, and takes whatever is not a change to an order.",
    [],
    [tools.track_parcel, tools.list_all_product_types],
  );

  return team({
    name: "tickets",
    description: "Settles a customer's free-text ticket.",
    examples: TICKET_REQUESTS,
    input: z.string().min(1),
    output: z.string(),
    lead: { ...model, instructions: LEAD },
    members: [tools.get_account, pending, delivered, questions],
    escalation: { to: "support-lead" },
    limits: { tokens: 150_000, planTasks: 5, replans },
  });
}
