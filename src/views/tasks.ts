import { estimatePlan } from "../core/estimate.js";
import { preview } from "../core/json.js";
import { picksOf } from "../core/picks.js";
import type { RouterTask } from "../core/state.js";
import { failureOf, isAttempted, outputOf, type PlanTask, type Task } from "../core/state.js";
import { isDoubtful } from "../core/trust.js";
import { compact, iso } from "./asks.js";
import { restsOn } from "./trust.js";
import type { DecisionView, PlanView, TaskStatus, TaskView } from "./types.js";

export function taskStatus(task: Task): TaskStatus {
  if (task.end) return task.end.status;
  if (task.running > 0 || (task.kind === "tool" && task.accepted)) return "running";
  if (task.ask || task.kind === "wait" || task.run.parked) return "waiting";
  return isAttempted(task) && task.attempts === 0 ? "queued" : "running";
}

/** One line on how a task ended: its own words if it gave any, or else the start of its output. */
export function summaryOf(task: Task): string {
  const { end } = task;
  if (end?.status === "done") return end.summary ?? preview(end.output);
  return failureOf(task)?.message ?? "";
}

export function confidenceOf({ end, confidence }: Task): number | undefined {
  return end?.status === "done" ? confidence : undefined;
}

export function taskView(task: Task): TaskView {
  const { end, endedAt, createdAt } = task;
  const done = end?.status === "done";
  return compact({
    path: task.path,
    parent: task.parent?.path,
    id: task.id,
    kind: task.kind,
    name: task.kind === "builtin" ? task.builtin : task.spec.name,
    description: task.step?.description,
    status: taskStatus(task),
    attempts: isAttempted(task) ? task.attempts : 0,
    startedAt: iso(createdAt),
    ms: endedAt === undefined ? undefined : endedAt - createdAt,
    usage: task.usage,
    input: task.input,
    output: done || task.kind !== "tool" ? outputOf(task) : task.landed,
    summary: done ? summaryOf(task) : undefined,
    confidence: confidenceOf(task),
    error: failureOf(task) ?? faultsOf(task) ?? (isAttempted(task) && !done ? task.lastFailure : undefined),
    replayed: done && end.replayOf !== undefined ? true : undefined,
    partialText: task.kind === "model" && !done ? task.partialText : undefined,
    needs: task.parent?.kind === "each" ? [] : (task.step?.needs ?? []),
    restsOn: restsOn(task).map(({ path }) => path),
    doubt: done ? end.doubt : undefined,
    doubtful: (done && isDoubtful(task, task.confidence)) || undefined,
    cached: (done && end.cached !== undefined) || undefined,
    stale: (done && end.cached === "stale") || undefined,
    redone: task.redo && true,
    rehearsed: task.rehearsed,
    model: task.kind === "model" ? (task.reply?.usage.model ?? task.call?.model) : undefined,
    promptVersion: task.kind === "model" ? task.call?.promptVersion : undefined,
    manifest: task.kind === "model" ? task.call?.manifest : undefined,
    routing: task.kind === "router" ? routingOf(task) : undefined,
    decisions: task.decisions.map(
      ({ ask, verdict, by, reason, at }): DecisionView =>
        compact({ ask: ask.id, kind: ask.kind, verdict, by, reason, at: iso(at) }),
    ),
  });
}

function routingOf(task: RouterTask): TaskView["routing"] {
  const picks = picksOf(task);
  const { stage, choice, scores, reason } = task.routing ?? picks.at(-1) ?? {};
  const choices = picks[0]?.choices ?? [];
  return (
    stage &&
    scores &&
    compact({ stage, choice, scores, reason: reason ?? "", choices, corrected: task.correction })
  );
}

function faultsOf(task: Task): TaskView["error"] {
  const reading = task.kind === "model" ? task.reply?.reading : undefined;
  return reading?.kind === "faults" ? { code: "bad-reply", message: reading.faults.join(" ") } : undefined;
}

export function planView({ path, source, plan, repairs, run, spec, parent }: PlanTask): PlanView {
  return {
    path,
    source,
    plan,
    repairs,
    estimate: { tokens: estimatePlan(run.spec, plan, spec.lead !== undefined) },
    ...(source === "cache" && { template: parent.recalled?.template }),
  };
}
