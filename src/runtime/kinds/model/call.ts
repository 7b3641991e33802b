import { type Failure, newFailure } from "../../../core/errors.js";
import type { Event, Reading } from "../../../core/events.js";
import { isProse } from "../../../core/json.js";
import { expectedOutput } from "../../../core/kinds/agent/duties.js";
import type { CallUsage, ModelReply } from "../../../core/model.js";
import { quoteOf } from "../../../core/policy/budget.js";
import { lineage, type ModelTask, outputOf } from "../../../core/state.js";
import { untilAborted } from "../../../core/until-aborted.js";
import type { Conduct } from "../../../models/calling.js";
import { checkPlan } from "../../../planning/check.js";
import { type Conversation, faulty, type Read } from "../../../prompts/conversation.js";
import { promptOf } from "../../../prompts/prompt.js";
import { untilCall } from "../../../prompts/replies/text-calls.js";
import { recordedReply } from "../../../replay/rehearsal.js";
import { validate } from "../../../schemas/schema.js";
import type { Attempt, Result } from "../../drive/attempt.js";
import type { Reservations } from "../../drive/reservations.js";
import type { LiveText } from "../../feed.js";
import type { Services } from "../../services.js";
import { Payment } from "../../spending/payment.js";
import { failureFrom } from "../../user-code.js";
import { checkLeadPlan } from "../team/assignees.js";
import { guardReply } from "./guarded-reply.js";

/** Text that a guard has yet to see is not shown. */
function isShown(task: ModelTask): boolean {
  return (
    task.role !== "summary" && !lineage(task).some(({ spec }) => spec.functions.includes("guards.output"))
  );
}

/** The journal has the rest of what was streamed, or all of it for a viewer in another process. */
export function storedText(task: ModelTask): LiveText | undefined {
  const text = isProse(expectedOutput(task.owner)) && isShown(task) && (outputOf(task) ?? task.partialText);
  return typeof text === "string" ? { attempt: task.attempts, text } : undefined;
}

export async function sendCall(
  services: Services,
  task: ModelTask,
  attempt: Attempt,
  reservations: Reservations,
): Promise<Result> {
  const { path, settings } = task;
  const { feed, models } = services;
  const { key: run, tenant } = task.run.start;
  const live = feed.beginText(run, path, attempt.number);
  let usage: CallUsage | undefined;
  const quote = quoteOf(task, task.maxOutputTokens);
  const payment = new Payment(services, reservations, task, quote, task.reservation);
  const settled = async (
    event: Extract<Event, { type: "attempt.failed" | "model.replied" }>,
  ): Promise<Result> => {
    const settles = await payment.close(usage);
    const late: Event = { type: "attempt.landed", path, settles, usage, text: live.text || undefined };
    return { event: { ...event, settles }, late };
  };
  const failed = (failure: Failure, retryAfterMs?: number): Promise<Result> =>
    settled({ type: "attempt.failed", path, failure, retryAfterMs, usage });
  try {
    const signal = attempt.signal();
    const conversation = promptOf(task);
    const recorded = recordedReply(task);
    if (recorded) {
      const read = await untilAborted(signal, () => readReply(services, task, conversation, recorded));
      return await settled({ type: "model.replied", path, rehearsed: true, ...read });
    }
    const { model, system, messages, tools, schema } = conversation;
    const maxOutputTokens = await payment.reserve(signal);
    const stream = (delta: string): void => {
      live.text += delta;
      feed.streamed(run);
    };
    const shown = untilCall(stream);
    const show = tools.length > 0 ? shown.push : stream;
    const onText = conversation.streams && isShown(task) ? show : undefined;
    const { temperature, timeoutMs } = settings;
    const request = { model, temperature, maxOutputTokens, system, messages, tools, schema };
    const result = await models.call(request, { signal, meter: payment, timeoutMs, tenant, onText });
    usage = result.ok ? result.reply.usage : result.usage;
    if (!result.ok) return failed(result.failure, result.retryAfterMs);
    if (result.reply.finish === "filtered") return failed(newFailure("filtered", { code: "filtered" }));
    const read = await untilAborted(signal, () =>
      readReply(services, task, conversation, result.reply, result.rejection),
    );
    if (read.reading.kind === "result") shown.end();
    const conduct = conductOf(task, read.reading);
    if (conduct) models.calling.saw(model, tenant, conduct);
    return await settled({ type: "model.replied", path, ...read });
  } catch (error) {
    return failed(failureFrom(error, "code-error"));
  } finally {
    feed.endText(run, path, live);
  }
}

function conductOf({ call }: ModelTask, reading: Reading): Conduct | undefined {
  if (call?.constrained) return "constrained";
  if (reading.kind === "calls") return reading.calls.some((one) => "madeUp" in one) ? "improper" : "proper";
  return reading.kind === "faults" && reading.uncalled ? "improper" : undefined;
}

async function readReply(
  services: Services,
  task: ModelTask,
  conversation: Conversation,
  reply: ModelReply,
  rejection?: string,
): Promise<Read & ModelReply> {
  const { owner } = task;
  const runnable = services.catalog.get(task.spec.name);
  const transformed = task.run.start.rehearsal?.recording?.[task.path]?.reply?.transformed;
  const read = rejection
    ? faulty(`The provider rejected it, and nothing was run: ${rejection}`)
    : await conversation.read(
        reply,
        (value) =>
          transformed === undefined
            ? validate(runnable.code.output ?? expectedOutput(owner), value)
            : validate(runnable.spec.output, transformed),
        async (plan, context) =>
          owner.kind === "team" ? checkLeadPlan(services, owner, plan, context) : checkPlan(plan, context),
      );
  const isGuarded = task.role === "turn" && runnable.code.functions["guards.output"];
  return isGuarded ? guardReply(runnable, task, conversation, { ...reply, ...read }) : { ...reply, ...read };
}
