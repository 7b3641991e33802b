import { agent, type Runnable, team } from "convoke";
import { z } from "zod";
import { DELIVERED_REQUESTS, PENDING_REQUESTS, QUESTION_REQUESTS } from "./member-requests.js";
import { POLICY } from "./policy.js";
import { TICKET_REQUESTS } from "./requests.js";
import type { Tools } from "./tools.js";

export interface Settings {
  /** For each model call. */
  readonly maxOutputTokens?: number;
  /** For each model call, as in "5m". */
  readonly timeout?: string;
  /** For each agent. */
  readonly maxTurns?: number;
  readonly replans?: number;
  /** False has the lead plan every ticket. */
  readonly planCache?: boolean;
  /** For a customer who is there to answer: agents ask for what a message leaves out. */
  readonly chat?: boolean;
}

const LEAD = "You run a shop's after-sales desk.";

const PLANNING =
  'Give one task to each agent that the ticket concerns, and none twice. Every task has "answers":true.';

const REPLY = `Make independent calls in the same turn.
End with a short reply to the customer, in the ticket's language: what was done, with amounts, and what was not, with the reason.`;

/**
 * Code looks the orders up first: in brief for the lead, and in full for each agent. A ticket that is plainly one agent's goes straight to
 * it, and the lead divides the others. Each agent reads the ticket itself, and holds only the tools of its part.
 */
export function ticketsTeam(
  tools: Tools,
  { maxTurns = 8, replans = 2, planCache, chat, ...caps }: Settings = {},
) {
  const model = { model: "desk", maxOutputTokens: 4096, ...caps };
  const specialist = ({ policy, own, ...options }: Specialist) =>
    agent({
      ...model,
      ...options,
      given: { account: tools.get_account, ...options.given, ...(chat && { order: tools.missing_order }) },
      questions: chat,
      instructions: [
        `You work at a shop's after-sales desk. ${options.description}`,
        POLICY.always,
        ...policy,
        REPLY,
      ].join("\n"),
      tools: [...own, tools.get_product_details, tools.calculate],
      maxTurns,
    });

  const pending = specialist({
    name: "pending_orders",
    description:
      "Cancels pending orders, changes their items, address or payment, and changes the default address.",
    examples: PENDING_REQUESTS,
    policy: [POLICY.pending, POLICY.swaps],
    given: { swaps: tools.pending_swaps },
    own: [
      tools.cancel_pending_order,
      tools.modify_pending_order_address,
      tools.modify_pending_order_payment,
      tools.modify_pending_order_items,
      tools.modify_user_address,
    ],
  });
  const delivered = specialist({
    name: "delivered_orders",
    description: "Returns and exchanges items of delivered orders.",
    examples: DELIVERED_REQUESTS,
    policy: [POLICY.delivered, POLICY.swaps],
    given: { swaps: tools.delivered_swaps },
    own: [tools.return_delivered_order_items, tools.exchange_delivered_order_items],
  });
  const questions = specialist({
    name: "questions",
    description:
      "Answers questions on orders, parcels and products, and takes whatever is not a change to an order.",
    examples: QUESTION_REQUESTS,
    policy: [],
    own: [tools.track_parcel, tools.list_all_product_types, tools.transfer_to_human_agents],
  });

  return team({
    name: "tickets",
    description: "Settles a customer's free-text ticket.",
    examples: TICKET_REQUESTS,
    input: z.string().min(1),
    output: z.string(),
    given: { account: tools.list_orders, named: tools.named_items },
    lead: { ...model, instructions: LEAD, planning: PLANNING },
    members: [pending, delivered, questions],
    planCache,
    escalation: { to: "support-lead" },
    limits: { tokens: 150_000, planTasks: 3, replans },
  });
}

interface Specialist {
  readonly name: string;
  readonly description: string;
  readonly examples: readonly string[];
  readonly policy: readonly string[];
  readonly given?: Record<string, Runnable>;
  readonly own: readonly Runnable[];
}
