import { type Runnable, router, tool } from "convoke";
import { z } from "zod";
import { TERMS_REQUESTS } from "./requests.js";

const TERMS = {
  en: "A delivered order can be returned or exchanged once. The refund goes to the method that paid, or to one of your gift cards.",
  zh: "已签收的订单可以退货或换货一次。退款会退回原支付方式，或退到您的礼品卡。",
};

const terms = tool({
  name: "return_terms",
  description: "States the shop's general terms for returns. It looks at no order.",
  examples: TERMS_REQUESTS,
  effect: "read",
  input: z.string(),
  run: (question) => (/\p{sc=Han}/u.test(question) ? TERMS.zh : TERMS.en),
});

/**
 * One door for every request. A return form fits only the `returns` team, and a bare question about the
 * terms matches a rule. The classifier settles text that is like a member's examples. None of these costs
 * a model call, and the rest goes to a small model's choice.
 */
export function frontDoor(returns: Runnable, tickets?: Runnable) {
  return router({
    name: "front",
    description: "Sends a request to whoever should settle it.",
    members: tickets ? [returns, terms, tickets] : [returns, terms],
    rules: [
      { pattern: "^(what is your returns? policy|(你们的)?退货政策是什么)[?？]?$", to: "return_terms" },
    ],
    model: tickets && "desk",
    escalation: { to: "support-lead" },
  });
}
