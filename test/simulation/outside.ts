import { type Json, refuse, type ToolContext, unavailable } from "convoke";
import { createCalling } from "../../src/models/calling.js";
import type { ModelGateway, ModelResult } from "../../src/models/gateway.js";
import type { Call } from "./history.js";
import { scriptedReply, TOOL_TIMEOUT_MS } from "./workload.js";
import type { World } from "./world.js";

/**
 * A remote service. A request that has left is carried out whatever becomes of its sender, and the
 * service repeats any write that it is sent twice.
 */
export async function serve(world: World, tool: string, input: Call["input"], context: ToolContext) {
  const { chance, timeline, history, store } = world;
  const { run, path, attempt, key, signal } = context;
  const process = timeline.current;
  const call: Call = { run, path, attempt, tool, key, input, committed: 0 };
  history.calls.push(call);
  world.log(() => `${process?.name} calls ${tool} ${JSON.stringify(input)} at ${run}:${path} #${attempt}`);
  void timeline.query(async () => {
    const header = await store.journal.find({ tenant: "default", id: run });
    call.committed = (header && (await store.journal.read(header.key, 0)).at(-1)?.seq) ?? 0;
  });
  const trouble = world.strikes("tool") ? chance.pick(["down", "refuses", "slow", "reset", "lost"]) : "";
  const delay = (): number => chance.between(1, trouble === "slow" ? 2 * TOOL_TIMEOUT_MS : 150);
  const travel = delay();
  if (trouble !== "down" && trouble !== "refuses" && trouble !== "reset") {
    timeline.after(travel, () => {
      call.landedAt = timeline.step;
      call.receipt = `${input.ref}#${timeline.step}`;
      world.log(() => `${tool} lands: ${call.receipt}`);
      if (process) world.endanger(process);
    });
  }
  await timeline.sleep(travel + delay(), process);
  if (chance.odds(0.5)) signal.throwIfAborted();
  if (trouble === "down") unavailable("Down for maintenance.");
  if (trouble === "refuses") refuse("not-allowed", "The shop says no.");
  if (trouble === "reset" || trouble === "lost") throw new Error("The connection was reset.");
  return { receipt: call.receipt } as Json;
}

/** In place of the model gateway, which would load providers and read the real clock. */
export function scriptedModels(world: World): ModelGateway {
  const { chance, timeline } = world;
  return {
    check() {},
    calling: createCalling({}),
    termsOf: () => ({ allowance: { input: 0, cap: 0, times: 1, thinking: 0 }, queues: false }),
    priceOf: async () => undefined,
    async call(request, { timeoutMs }): Promise<ModelResult> {
      const code = world.strikes("model") ? chance.pick(["timeout", "model-unavailable"]) : undefined;
      await timeline.sleep(code === "timeout" ? timeoutMs : chance.between(1, 150), timeline.current);
      if (code) return { ok: false, failure: { code, message: "Simulated.", retryable: true } };
      const brief = JSON.stringify(request.messages[0]);
      const ticket = world.tickets.find(({ id }) => brief.includes(id));
      if (!ticket) throw new Error(`The scripted model was not told its ticket: ${brief}`);
      const usage = { model: "scripted", inputTokens: 100, outputTokens: 10, usd: null };
      return { ok: true, reply: { parts: scriptedReply(request, ticket, chance), finish: "stop", usage } };
    },
  };
}
