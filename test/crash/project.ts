import { agent, type Config, flow, tool } from "convoke";
import { callService } from "./service.js";

/** What worker processes run. A remote tool is a call to the test's service, which names its process. */
export function configOf({ service, name: worker, modelURL }): Config {
  const remote = (name: string, effect, options = {}) =>
    tool({ name, effect, run: (input) => callService(service, name, worker, input), ...options });
  const look = remote("look", "read");
  const pay = remote("pay", "once", { approval: false });
  const ship = remote("ship", "once", { approval: false });
  const refund = remote("refund", "once", { approval: true });
  const poison = tool({
    name: "poison",
    effect: "read",
    async run() {
      await callService(service, "poison", worker);
      process.kill(process.pid, "SIGKILL");
    },
  });
  const echo = tool({ name: "echo", effect: "read", run: (input) => input });
  const order = flow({ name: "order" })
    .step("pay", pay)
    .step("ship", ship, { needs: ["pay"] })
    .returns("ship");
  const clerk = agent({ name: "clerk", model: "reasoner", tools: [look, pay, refund] });
  return {
    runs: [look, refund, poison, echo, order, ...(modelURL ? [clerk] : [])],
    models: modelURL && { reasoner: { baseURL: modelURL, model: "deepseek-reasoner" } },
  };
}
