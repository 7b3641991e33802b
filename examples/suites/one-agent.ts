import { type AgentOptions, agent, type Json, type Runnable } from "convoke";
import { POLICY } from "../after-sales/policy.js";
import type { Tools } from "../after-sales/tools.js";

type Caps = Pick<AgentOptions<unknown, Json, string>, "maxOutputTokens" | "timeout" | "maxTurns">;

/** What the desk is compared with: the whole policy, every tool, and the desk's budget. */
export function oneAgent(tools: Tools, caps: Caps): Runnable<string> {
  // These are the desk's own look-ups, which no model calls.
  const { list_orders, named_items, missing_order, pending_swaps, delivered_swaps, ...callable } = tools;
  return agent({
    ...caps,
    name: "one_agent",
    model: "desk",
    instructions: [
      "You work at a shop's after-sales desk. Begin with get_account.",
      ...Object.values(POLICY),
      "Make independent calls in the same turn. End with a short reply to the customer, in the ticket's language: what was done, with amounts, and what was not, with the reason.",
    ].join("\n"),
    tools: Object.values(callable),
    limits: { tokens: 150_000 },
  });
}
