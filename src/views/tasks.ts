import { preview } from "../core/json.js";
import { outputIn } from "../core/kinds/router/picks.js";
import { estimatePlan } from "../core/policy/estimate.js";
import { isDoubtful } from "../core/policy/trust.js";
import { failureOf, type PlanTask, type Task } from "../core/state.js";
import { inLanguage, type Language, say, type Words, wordsOf } from "../core/words/say.js";
import { compact, iso } from "./asks.js";
import { restsOn } from "./trust.js";
import type { DecisionView, PlanView, TaskStatus, TaskView } from "./types.js";

export function taskStatus(task: Task): TaskStatus {
  if (task.end) return task.end.status;
  if (task.running > 0) return "running";
  return task.rules.shows(task).status ?? (task.ask || task.run.parked ? "waiting" : "running");
}

/** One line on how a task ended: its own words if it gave any, or else the start of its output. */
export function summaryOf(task: Task, language?: Language): Words {
  const { end } = task;
  if (end?.status === "done") return end.summary ?? preview(outputIn(task, language) ?? null);
  const failure = failureOf(task);
  return failure ? wordsOf(failure) : "";
}

export function confidenceOf({ end, confidence }: Task): number | undefined {
  return end?.status === "done" ? confidence : undefined;
}

export function taskView(task: Task, language?: Language): TaskView {
  const { end, endedAt, createdAt } = task;
  const done = end?.status === "done";
  const {
    name = task.spec.name,
    attempts = 0,
    output,
    error,
    routing,
    status: _,
    waits: __,
    ...rest
  } = task.rules.shows(task);
  const failure = failureOf(task) ?? error;
  return compact({
    path: task.path,
    parent: task.parent?.path,
    id: task.id,
    kind: task.kind,
    name,
    description: task.step?.description,
    status: taskStatus(task),
    attempts,
    startedAt: iso(createdAt),
    ms: endedAt === undefined ? undefined : endedAt - createdAt,
    usage: task.usage,
    input: task.input,
    output: done ? outputIn(task, language) : output,
    summary: done ? say(summaryOf(task, language), language) : undefined,
    confidence: confidenceOf(task),
    error: failure && inLanguage(failure, language),
    replayed: done && end.replayOf !== undefined ? true : undefined,
    needs: task.step === task.parent?.step ? [] : (task.step?.needs ?? []),
    restsOn: restsOn(task).map(({ path }) => path),
    doubt: done ? end.doubt && say(end.doubt, language) : undefined,
    doubtful: (done && isDoubtful(task, task.confidence)) || undefined,
    cached: (done && end.cached !== undefined) || undefined,
    stale: (done && end.cached === "stale") || undefined,
    redone: task.redo && true,
    rehearsed: task.rehearsed,
    ...rest,
    routing: routing && compact({ ...routing, reason: say(routing.reason, language) }),
    decisions: task.decisions.map(
      ({ ask, verdict, by, reason, at }): DecisionView =>
        compact({ ask: ask.id, kind: ask.kind, verdict, by, reason, at: iso(at) }),
    ),
  });
}

export function planView({ path, source, plan, repairs, run, spec, parent }: PlanTask): PlanView {
  return {
    path,
    source,
    plan,
    repairs,
    estimate: { tokens: estimatePlan(run, plan, spec.lead !== undefined) },
    ...(source === "cache" && { template: parent.recalled?.template }),
  };
}
