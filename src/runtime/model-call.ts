import type { Failure } from "../core/errors.js";
import { textOf } from "../core/json.js";
import type { CallUsage, ModelReply } from "../core/model.js";
import { lineage, type ModelTask } from "../core/state.js";
import { checkPlan } from "../planning/check.js";
import { expectedOutput } from "../prompts/agent.js";
import type { Conversation, Read } from "../prompts/conversation.js";
import { promptOf } from "../prompts/prompt.js";
import { validate } from "../schemas/schema.js";
import { checkLeadPlan } from "./assignees.js";
import type { Attempt, Result } from "./attempt.js";
import { holdFor } from "./daily-budget.js";
import { recordedReply } from "./rehearsal.js";
import type { Services } from "./services.js";
import { contextOf, failureFrom, guarded } from "./user-code.js";

/** Text that a guard has yet to see is not shown. */
export function isShown(task: ModelTask, { streams }: Pick<Conversation, "streams">): boolean {
  return (
    streams &&
    task.role !== "summary" &&
    !lineage(task).some(({ spec }) => spec.functions.includes("guards.output"))
  );
}

export async function callModel(services: Services, task: ModelTask, attempt: Attempt): Promise<Result> {
  const { path, settings } = task;
  const { feed, models } = services;
  const run = task.run.start.key;
  const live = feed.beginText(run, path, attempt.number);
  let usage: CallUsage | undefined;
  const late = (): Result["late"] =>
    usage || live.text ? { type: "attempt.landed", path, usage, text: live.text || undefined } : undefined;
  const failed = (failure: Failure, retryAfterMs?: number): Result => ({
    event: { type: "attempt.failed", path, failure, retryAfterMs, usage },
    late: late(),
  });
  try {
    const conversation = promptOf(task);
    const recorded = recordedReply(task);
    if (recorded) {
      return {
        event: {
          type: "model.replied",
          path,
          rehearsed: true,
          ...(await readReply(services, task, conversation, recorded)),
        },
      };
    }
    const { model, system, messages, tools, schema } = conversation;
    const signal = attempt.signal();
    const maxOutputTokens = await holdFor(services, task, signal);
    const onText = (delta: string): void => {
      live.text += delta;
      feed.streamed(run);
    };

    const result = await models.call(
      {
        model,
        temperature: settings.temperature,
        maxOutputTokens,
        system,
        messages,
        tools,
        schema,
      },
      {
        signal,
        timeoutMs: settings.timeoutMs,
        tenant: task.run.start.tenant,
        onText: isShown(task, conversation) ? onText : undefined,
      },
    );
    usage = result.ok ? result.reply.usage : result.usage;
    if (!result.ok) return failed(result.failure, result.retryAfterMs);
    if (result.reply.finish === "filtered") {
      return failed({ code: "filtered", message: "The provider's content filter stopped the reply." });
    }
    const read = await readReply(services, task, conversation, result.reply);
    return { event: { type: "model.replied", path, ...read }, late: late() };
  } catch (error) {
    return failed(failureFrom(error, "code-error"));
  } finally {
    feed.endText(run, path, live);
  }
}

async function readReply(
  services: Services,
  task: ModelTask,
  conversation: Conversation,
  reply: ModelReply,
): Promise<Read & ModelReply> {
  const { owner } = task;
  const runnable = services.catalog.get(task.spec.name);
  const read = await conversation.read(
    reply,
    (value) => validate(runnable.code.output ?? expectedOutput(owner), value),
    async (plan, context) =>
      owner.kind === "team" ? checkLeadPlan(services, owner, plan, context) : checkPlan(plan, context),
  );
  const isGuarded = task.role === "turn" && runnable.code.functions["guards.output"];
  if (!isGuarded || read.reading.kind !== "result" || read.reading.status !== "done")
    return { ...reply, ...read };
  // What the guard removes must not survive in the stored reply, or in its summary.
  const value = await guarded(runnable, "output", read.value ?? null, contextOf(task.owner));
  const reading = { ...read.reading, summary: undefined };
  return { ...reply, parts: [{ type: "text", text: textOf(value) }], reading, value };
}
