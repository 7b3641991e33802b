import { type Json, refuse, type ToolContext, unavailable } from "convoke";
import { Catalog } from "../../src/define/catalog.js";
import { createCalling } from "../../src/models/calling.js";
import type { ModelGateway, ModelResult } from "../../src/models/gateway.js";
import type { Remotes } from "../../src/remote/types.js";
import { servicesOf } from "../../src/runtime/app/app.js";
import { type AttemptRef, settleAttempt } from "../../src/runtime/kinds/tool/callback.js";
import type { Call } from "./history.js";
import { replyInThread, turnOf } from "./thread-model.js";
import { PRIVATE, scriptedReply, TOOL_TIMEOUT_MS, TYPO } from "./workload.js";
import type { World } from "./world.js";

/**
 * A remote service. A request that has left is carried out whatever becomes of its sender, and the
 * service repeats any write that it is sent twice.
 */
export async function serve(world: World, tool: string, input: Call["input"], context: ToolContext) {
  const { chance, timeline } = world;
  const process = timeline.current;
  const { call, trouble, ms } = send(world, tool, input, context);
  await timeline.sleep(ms, process);
  if (chance.odds(0.5)) context.signal.throwIfAborted();
  failBy(trouble);
  return { receipt: call.receipt } as Json;
}

function failBy(trouble: string): void {
  if (trouble === "down") unavailable("Down for maintenance.");
  if (trouble === "refuses") refuse("not-allowed", "The shop says no.");
  if (trouble === "reset" || trouble === "lost") throw new Error("The connection was reset.");
}

/** Sends a request. Gives what befalls it, and how long its reply takes. */
function send(world: World, tool: string, input: Call["input"], { run, path, attempt, key }) {
  const { chance, timeline, history, store } = world;
  const process = timeline.current;
  const call: Call = { run, path, attempt, tool, key, input, committed: 0, sentAt: timeline.step };
  history.calls.push(call);
  world.log(() => `${process?.name} calls ${tool} ${JSON.stringify(input)} at ${run}:${path} #${attempt}`);
  void timeline.query(async () => {
    const header = await store.journal.find({ tenant: "default", id: run });
    call.committed = (header && (await store.journal.read(header.key, 0)).at(-1)?.seq) ?? 0;
  });
  const fault = world.strikes("tool") ? chance.pick(["down", "refuses", "slow", "reset", "lost"]) : "";
  const trouble = input.cents === TYPO ? "refuses" : fault;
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
  return { call, trouble, ms: travel + delay() };
}

/**
 * In place of remote agents' HTTP. The member accepts a task, and calls back: before its acceptance is heard, after
 * its deadline, twice or never. Half of its callbacks reach a process that lacks its code, as from a queue.
 */
export function callingBack(world: World): Remotes {
  const { chance, timeline } = world;
  const deliver = (ref: AttemptRef, call: Call): void => {
    const result = { output: { receipt: call.receipt, note: PRIVATE }, confidence: call.confidence };
    const code = chance.odds(0.5) ? {} : { catalog: new Catalog() };
    world.send("callback", call.run, (app) => settleAttempt({ ...servicesOf(app), ...code }, ref, result));
  };
  return {
    list: async () => [],
    bid: async () => undefined,
    cancel: async () => {},
    close: async () => {},
    async call({ run, path, input }, { number: attempt, key }) {
      const process = timeline.current;
      const { call, trouble, ms } = send(world, "wire", input, { run: run.start.id, path, attempt, key });
      call.confidence = chance.pick([1, 0.2]);
      for (let times = chance.pick([0, 1, 1, 1, 2, 3]); times > 0; times--) {
        const ref = { key: run.start.key, path, attempt };
        timeline.after(ms + chance.pick([0, 100, 500, 2500]), () => call.receipt && deliver(ref, call));
      }
      await timeline.sleep(chance.between(1, 300), process);
      failBy(trouble);
      return { accepted: { at: "r1" } };
    },
  };
}

/** In place of the model gateway, which would load providers and read the real clock. */
export function scriptedModels(world: World): ModelGateway {
  const { chance, timeline } = world;
  return {
    check() {},
    calling: createCalling({}),
    termsOf: () => ({ allowance: { input: 0, cap: 0, times: 1, thinking: 0 }, queues: chance.odds(0.5) }),
    priceOf: async () => undefined,
    async call(request, { timeoutMs, meter }): Promise<ModelResult> {
      const brief = JSON.stringify(request.messages[0]);
      const turn = turnOf(request);
      const ticket = world.tickets.find(({ id }) => brief.includes(id));
      const run = turn ?? ticket?.id;
      if (!run) throw new Error(`The scripted model was not told its run: ${brief}`);
      if (!(await meter.maySend())) return { ok: false, failure: { code: "cancelled", message: "Unsent." } };
      const code = world.strikes("model") ? chance.pick(["timeout", "model-unavailable"]) : undefined;
      const usage = { model: "scripted", inputTokens: 100, outputTokens: 10, usd: null };
      const billed = code === "model-unavailable" ? undefined : usage;
      if (billed) world.history.billed.push(run);
      await timeline.sleep(code === "timeout" ? timeoutMs : chance.between(1, 150), timeline.current);
      if (code)
        return { ok: false, failure: { code, message: "Simulated.", retryable: true }, usage: billed };
      const parts = turn ? replyInThread(world, turn, request) : scriptedReply(request, ticket, chance);
      if (!parts) return { ok: false, failure: { code: "model-error", message: "Simulated." }, usage };
      return { ok: true, reply: { parts, finish: "stop", usage } };
    },
  };
}
