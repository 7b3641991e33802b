import { flow, team, tool } from "convoke";
import { z } from "zod";
import { bind, ForOrder, findOwnOrder, READ } from "./customer.js";
import { Facts, Language, Opened, replyTo, Terms, Verdict } from "./reply.js";
import { paidBy } from "./rules.js";
import type { Shop } from "./shop.js";
import type { Tools } from "./tools.js";
import { ItemIds } from "./write-tools.js";

/** What the shop's return form sends. */
export const ReturnRequest = z.object({
  order_id: z.string(),
  item_ids: ItemIds,
  refund_to: z.string().optional().describe("A payment method's id. By default, the one that paid"),
  reason: z.string(),
  language: Language,
});
export type ReturnRequest = z.infer<typeof ReturnRequest>;

/**
 * A team with no lead, and so no model. Convoke works back from `reply`, matching each field that a
 * member takes with the one place that gives it. A member that only feeds optional fields is optional.
 */
export function returnsTeam(shop: Shop, tools: Tools) {
  // A no is a result here, not a failure: the customer is owed an answer, and nobody needs to step in.
  const checkPolicy = tool({
    name: "check_policy",
    description: "Decides whether the return is allowed.",
    input: ForOrder.extend(ReturnRequest.pick({ item_ids: true, refund_to: true }).shape),
    output: z.object({ verdict: Verdict }),
    effect: "read",
    scopes: [READ],
    bind,
    async run({ item_ids, refund_to, ...input }): Promise<{ verdict: Verdict }> {
      const order = await findOwnOrder(shop, input);
      if (!order) return { verdict: { allowed: false, code: "order-not-found" } };
      const [paidWith = ""] = paidBy(order).keys();
      const terms = { order_id: order.order_id, item_ids, payment_method_id: refund_to ?? paidWith };
      const ruling = await shop.quote({ kind: "return", ...terms });
      return { verdict: ruling.ok ? { allowed: true, terms } : { allowed: false, code: ruling.code } };
    },
    summary: ({ verdict }) => (verdict.allowed ? "Allowed" : `Refused: ${verdict.code}`),
  });

  const openReturn = flow({
    name: "open_return",
    description: "Opens the return, if it is allowed.",
    input: z.object({ verdict: Verdict }),
    output: z.object({ opened: Opened.nullable() }),
  })
    .step("write", tools.return_delivered_order_items, {
      when: "$input.verdict.allowed",
      input: "$input.verdict.terms",
    })
    .returns(({ write }, { inputOf }) => ({
      opened: write ? { ...Terms.parse(inputOf("write")), refund: write.refund } : null,
    }));

  const Answer = z.object({ reply: z.string() });
  const writeReply = tool({
    name: "write_reply",
    description: "Tells the customer, in their language.",
    input: Facts,
    output: Answer,
    effect: "read",
    run: (facts) => ({ reply: replyTo(facts) }),
    summary: () => "Replied",
  });

  return team({
    name: "returns",
    description: "Settles a request from the return form.",
    input: ReturnRequest,
    output: Answer,
    members: [
      tools.get_user_details,
      tools.get_order_details,
      tools.track_parcel,
      checkPolicy,
      openReturn,
      writeReply,
    ],
    escalation: { to: "support-lead" },
  });
}
