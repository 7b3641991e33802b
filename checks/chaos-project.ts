import { agent, type Config, flow, tool, wait } from "convoke";
import { callService } from "../test/crash/service.js";

/** What the chaos workers run. Each tool calls the shop, which lives in the process that does the killing. */
export function configOf({ shop, name: worker, modelURL, redis }): Config {
  const call = (name: string, effect, options = {}) =>
    tool({ name, effect, run: (ticket) => callService(shop, name, worker, ticket), ...options });
  const ticket = { input: ({ input }) => input };
  const every = (nth: number) => ({ ...ticket, when: ({ input }) => input % nth === 0 });
  const settle = flow({ name: "settle" })
    .step("look", call("look", "read"), ticket)
    .step("advice", agent({ name: "adviser", model: "scripted" }), every(10))
    .step("pay", call("pay", "once", { approval: (id) => id % 25 === 0 }), {
      ...ticket,
      needs: ["look", "advice"],
    })
    .step("rest", wait({ name: "rest", for: 300 }), { ...every(7), needs: ["pay"] })
    .step("ship", call("ship", "once", { approval: false, dedupe: String }), {
      ...ticket,
      needs: ["pay", "rest"],
    })
    .returns(({ pay, ship }) => [pay, ship]);
  return {
    runs: [settle],
    models: { scripted: { baseURL: modelURL, model: "scripted", concurrency: 8 } },
    tenants: { "*": { dailyTokens: 1e9 } },
    maxRuns: 40,
    redis,
  };
}
