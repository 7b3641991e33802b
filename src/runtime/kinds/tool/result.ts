/** The one path for a tool's result, whether it was returned, called back, taken from a queue or given by a person. */

import type { Event, FailedAttempt, Report } from "../../../core/events.js";
import { copy, type Json, preview, toJson } from "../../../core/json.js";
import { isDoubtful } from "../../../core/policy/trust.js";
import type { ToolTask } from "../../../core/state.js";
import { say } from "../../../core/words/say.js";
import type { Runnable } from "../../../define/runnable.js";
import type { Result } from "../../drive/attempt.js";
import { codeFor } from "../../members.js";
import type { Services } from "../../services.js";
import { admitted, contextOf, failureFrom, guarded, invoke } from "../../user-code.js";

/** A result as its maker gave it. */
export interface RawResult {
  readonly output: unknown;
  readonly summary?: string;
  readonly confidence?: number;
  readonly doubt?: string;
}

/** Clears a result of tokens, checks it against its schema and shows it to its guard. Never throws. */
export async function checkResult(
  services: Pick<Services, "catalog" | "accounts">,
  task: ToolTask,
  raw: RawResult,
): Promise<Report | FailedAttempt> {
  const { accounts } = services;
  try {
    const tool = codeFor(services, task.spec);
    const given = accounts.redactJson(toJson(raw.output, `The result of "${tool.name}"`));
    const value = await admitted(tool, "output", given, contextOf(task));
    // A remote agent's summary may repeat what the guard has removed.
    const said = tool.code.functions["guards.output"]
      ? undefined
      : raw.summary && accounts.redact(raw.summary);
    const summary = (await summaryOf(tool, task, value)) ?? said;
    const { confidence = 1, doubt = said } = raw;
    return confidence < 1 ? { value, summary, confidence, doubt } : { value, summary };
  } catch (error) {
    const failure = failureFrom(error, "bad-output");
    // The tool has returned, so a write may well have been made.
    const uncertain = task.spec.effect !== "read" || undefined;
    return { failure: { ...failure, message: accounts.redact(failure.message) }, uncertain };
  }
}

/** What the journal records of a checked result. A doubtful read is made once more. */
export function recordOf(
  task: ToolTask,
  checked: Report | FailedAttempt,
): Result & { readonly event: Event } {
  const { path } = task;
  if ("failure" in checked) return { event: { type: "attempt.failed", path, ...checked } };
  if (task.spec.effect !== "read")
    return {
      event: { type: "task.done", path, ...checked },
      late: { type: "attempt.landed", path, ...checked },
    };
  const redo = !task.redo && isDoubtful(task, checked.confidence ?? 1);
  return { event: { type: redo ? "task.redone" : "task.done", path, ...checked } };
}

/** Ends a tool whose result reached the run by way of a process that could not check it, or from its fallback. */
export async function finishTool(
  services: Pick<Services, "store" | "catalog" | "accounts">,
  task: ToolTask,
): Promise<Event> {
  const { path, conclusion, unchecked, run } = task;
  if (conclusion && !task.verdict && task.children.at(-1)?.end?.status === "done") {
    // The fallback has checked its result against its own schema. This tool's guard has yet to see it.
    const tool = codeFor(services, task.spec);
    const value = await guarded(tool, "output", conclusion.output ?? null, contextOf(task));
    return { type: "task.done", path, value };
  }
  const held = unchecked !== undefined && !conclusion;
  const raw = held
    ? await services.store.unchecked.get({ run: run.start.key, path, attempt: unchecked })
    : { output: conclusion?.output ?? null, summary: conclusion?.summary && say(conclusion.summary) };
  return raw ? recordOf(task, await checkResult(services, task, raw)).event : { type: "attempt.lost", path };
}

/** Errors are ignored: a broken summary must not put a finished write in doubt. */
async function summaryOf(tool: Runnable, task: ToolTask, output: Json): Promise<string | undefined> {
  if (!tool.code.functions.summary) return undefined;
  try {
    return preview(String(await invoke(tool, "summary", copy(output), contextOf(task))), 500);
  } catch (error) {
    return `Its summary failed: ${failureFrom(error, "code-error").message}`;
  }
}
