import { flow, knowledge, type Runnable, router } from "convoke";
import { z } from "zod";
import { TERMS_REQUESTS } from "./requests.js";

const policy = knowledge({
  name: "policy",
  description: "Searches the shop's published terms.",
  from: new URL("./terms", import.meta.url),
});

const SILENT = {
  en: "Our terms do not cover that. Tell us your order number, and we will look into it.",
  zh: "我们的条款没有涉及这个问题。请告诉我们订单号，我们会为您查询。",
};

/** Quotes the best passage, with its source. */
const terms = flow({
  name: "return_terms",
  description: "States the shop's general terms for returns. It looks at no order.",
  examples: TERMS_REQUESTS,
  input: z.string(),
})
  .step("search", policy, { input: ({ input }) => ({ query: input, limit: 1 }) })
  .returns(({ input, search }) => {
    const [best] = search.passages;
    if (best) return `${best.text} [${best.source}]`;
    return /\p{sc=Han}/u.test(input) ? SILENT.zh : SILENT.en;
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
