import { setTimer, watch } from "../../agenda.js";
import { fail, failLike } from "../../endings.js";
import { engineCode, newFailure } from "../../errors.js";
import type { Event, FailedAttempt } from "../../events.js";
import { canonical } from "../../json.js";
import { openAsk, refusalOf, withdrawnFor } from "../../policy/asks.js";
import { enqueue } from "../../policy/lanes.js";
import { isBackingOff, scheduleRetry } from "../../policy/retry.js";
import { isDoubtful } from "../../policy/trust.js";
import { type Audience, writtenOutput } from "../../spec.js";
import { failureOf, type Instant, lineage, newChild, type Task, type ToolTask } from "../../state.js";
import { type Words, worded, wordsOf } from "../../words/say.js";
import { followsBreakdown } from "../agent/trust.js";
import { askEditorAgain, editBefore } from "./edits.js";
import { repeatsPending, whyWithdrawn } from "./pending.js";
import { writeAhead } from "./write-order.js";
import { isOverwritten, originalOf, revises, wasForbidden } from "./writes.js";

/** A rate limit is not the tool's fault, so it has retries of its own. For models, the gateway waits. */
const RATE_LIMIT_RETRIES = 10;

export function decideTool(task: ToolTask, now: Instant): Event[] {
  const { path, verdict, failedAttempt } = task;
  if (task.running > 0 || task.openChildren > 0) return [];
  if (task.landed !== undefined) return [{ type: "task.done", path, value: task.landed, ...task.landedWith }];
  if (task.accepted !== undefined) return untilDeadline(task, task.accepted, now);
  if (task.ask) return [];
  if (verdict?.verdict === "answered")
    return [{ type: "task.concluded", path, value: verdict.value ?? null }];
  if (verdict && verdict.verdict !== "approved") return [fail(task, refusalOf(verdict))];
  if (failedAttempt && !verdict) return [afterFailure(task, failedAttempt, now)];
  if (isBackingOff(task, now)) return [];
  const withdrawn = task.spec.writes && !task.uncertain ? whyWithdrawn(task) : undefined;
  if (withdrawn !== undefined) return [fail(task, withdrawnFor(withdrawn))];
  if (task.held) {
    task.run.agenda.hooks.add(task);
    return [];
  }
  return beforeAttempt(task, now);
}

/** The run holds no worker meanwhile. The callback wakes it. */
function untilDeadline(task: ToolTask, deadline: Instant, now: Instant): Event[] {
  if (deadline > now) {
    setTimer(task, deadline, false);
    return [];
  }
  const failure = newFailure("timeout", { code: "no-callback", name: task.spec.name }, { retryable: true });
  return [
    { type: "attempt.failed", path: task.path, failure, uncertain: task.spec.effect !== "read" || undefined },
  ];
}

function beforeAttempt(task: ToolTask, now: Instant): Event[] {
  const original = task.attempts === 0 ? originalOf(task) : undefined;
  if (original && !original.end) return watch(task, original.path);
  if (original?.end?.status === "done" && !isOverwritten(original)) {
    const { output: value, summary } = original.end;
    return [{ type: "task.done", path: task.path, value, summary, replayOf: original.path }];
  }
  // Otherwise the original is an idempotent write, unknown or overwritten, which is made again under its key.
  if (original && (task.spec.effect === "once" || wasForbidden(original))) {
    return [failLike(task, original)];
  }
  if (task.spec.writes && task.attempts === 0 && !task.asked && repeatsPending(task))
    return [fail(task, newFailure("already-waiting", { code: "already-waiting" }))];
  if (isHeldByRestore(task)) {
    return [askOutcome(task, { code: "restored" }, now)];
  }
  if (task.confirm !== undefined && !isConfirmed(task)) {
    const message: Words = { code: "confirm", what: task.confirm };
    const to = task.run.start.requester?.id;
    return [openAsk(task, { kind: "confirm", message, value: task.input }, { to }, now)];
  }
  const audience = approverOf(task);
  if (audience && !isApproved(task, audience)) {
    const { name, description = "" } = task.spec;
    const message: Words = [{ code: "allow", name }, audience.reason ?? description, cautionOf(task) ?? ""];
    return [openAsk(task, { kind: "approval", message, value: task.given ?? task.input }, audience, now)];
  }
  const ahead = task.spec.effect === "read" ? undefined : writeAhead(task);
  if (ahead !== undefined) return watch(task, ahead);
  // A person who approved this call has seen its arguments.
  const edited = task.spec.writes && !audience && task.attempts === 0 ? editBefore(task) : undefined;
  if (edited)
    return [fail(task, newFailure("false-premise", { code: "premise-edited", name: edited.spec.name }))];
  enqueue(task);
  return [];
}

function isHeldByRestore({ run: { restoredAt }, spec, decisions }: ToolTask): boolean {
  if (restoredAt === undefined || spec.effect === "read") return false;
  return !decisions.some(({ ask, at }) => ask.kind === "outcome-unknown" && at >= restoredAt);
}

/** If the edited arguments need a different approver, that approver is asked too. */
function isApproved({ decisions, unread }: ToolTask, { to, escalateTo }: Audience): boolean {
  const last = decisions.slice(unread?.from).findLast(({ ask }) => ask.kind === "approval");
  const sameSay =
    last?.value === undefined ||
    to === undefined ||
    last.ask.to === to ||
    (escalateTo !== undefined && last.ask.to === escalateTo);
  return last?.verdict === "approved" && sameSay;
}

/** A yes is to the arguments that were shown, so an approver's edit needs another. */
function isConfirmed({ decisions, input = null }: ToolTask): boolean {
  const last = decisions.findLast(({ ask }) => ask.kind === "confirm");
  return last?.verdict === "approved" && canonical(last.ask.input ?? null) === canonical(input);
}

export function approverOf(task: ToolTask): Audience | false {
  if (task.approval) return task.approval;
  if (cautionOf(task)) return {};
  if (task.approval === false) return false;
  return (
    task.spec.effect === "once" && lineage(task).some((above) => above.rules.isModelsChoice?.(above)) && {}
  );
}

/** Why a write needs approval whatever its tool says. */
function cautionOf(task: ToolTask): Words | undefined {
  if (task.spec.effect === "read") return undefined;
  if (task.unread) return { code: "unread-message" };
  if (task.run.start.rehearsal?.writes === "ask") return { code: "unrecorded-write" };
  if (isDoubtful(task, task.basis) || followsBreakdown(task)) return { code: "doubtful-arguments" };
  const weak = lineage(task).find((above) => above.weak);
  if (weak) return { code: "weak-record", name: weak.spec.name };
  return revises(task) ? { code: "revised-write" } : undefined;
}

function afterFailure(task: ToolTask, failedAttempt: FailedAttempt, now: Instant): Event {
  const { spec, input: value, path } = task;
  const { failure } = failedAttempt;
  const retries = spec.retries + (engineCode(failure) === "rate-limited" ? RATE_LIMIT_RETRIES : 0);
  if (failedAttempt.conflict) {
    const message: Words = [wordsOf(failure), { code: "settle-conflict" }];
    return openAsk(task, { kind: "write-conflict", message, value }, whoSettles(task), now);
  }
  // The effect may have happened. Only a person can find out whether repeating it is safe.
  if (failedAttempt.uncertain && spec.effect === "once") return askOutcome(task, wordsOf(failure), now);
  // A service may refuse a repeat only because the first call is still running there.
  if (!failedAttempt.uncertain && spec.effect === "idempotent" && followsCutOff(task)) {
    const retryable = { ...failedAttempt, failure: { ...failure, retryable: true } };
    const again = scheduleRetry(task, retryable, retries, now);
    return again ?? askOutcome(task, { code: "refused-after-cut-off", cause: wordsOf(failure) }, now);
  }
  const tried = task.children.slice(task.since);
  const end = tried.at(-1)?.end;
  if (end?.status === "done") {
    const type = spec.functions.includes("guards.output") ? "task.concluded" : "task.done";
    return { type, path, value: end.output, summary: end.summary };
  }
  const returned = failure.retryable ? undefined : askEditorAgain(task, failure, now);
  return returned ?? scheduleRetry(task, failedAttempt, retries, now) ?? fallBack(task, failedAttempt, tried);
}

/** Whether an attempt at this write, by this task or the one that it repeats, may have taken effect unrecorded. */
function followsCutOff(task: ToolTask): boolean {
  return task.cutOff ?? originalOf(task)?.cutOff ?? false;
}

function askOutcome(task: ToolTask, cause: Words, now: Instant): Event {
  const { spec, input: value } = task;
  const message: Words = [{ code: "outcome-unknown", name: spec.name }, cause, { code: "settle-outcome" }];
  const schema = writtenOutput(spec) ?? {};
  return openAsk(task, { kind: "outcome-unknown", message, value, schema }, whoSettles(task), now);
}

/** These asks never expire: nothing but a person can settle them. */
function whoSettles({ approval }: ToolTask): Audience {
  return { to: approval ? approval.to : undefined };
}

/** Tries the next fallback, unless the tool refused or its write may have taken effect. */
function fallBack(task: ToolTask, { failure }: FailedAttempt, tried: readonly Task[]): Event {
  const last = tried.at(-1);
  const cause = (last && failureOf(last)) ?? failure;
  const node = task.spec.fallbacks[tried.length];
  const mayHaveWritten = task.uncertain || (last?.kind === "tool" ? last.uncertain : last?.wrote);
  if (task.cutOff) return fail(task, { ...cause, ...worded([wordsOf(cause), { code: "may-have-written" }]) });
  if (node === undefined || !cause.retryable || mayHaveWritten) return fail(task, cause);
  return newChild(task, `fallback-${task.children.length + 1}`, { node, value: task.given ?? task.input });
}
