import { conclude, fail, failLike } from "../../endings.js";
import { engineCode, type Failure, newFailure } from "../../errors.js";
import type { Event } from "../../events.js";
import { around, isObject, isProse, type Json, type JsonSchema } from "../../json.js";
import { isPlan, type Plan } from "../../plan.js";
import { type Decision, openAsk, refusalOf } from "../../policy/asks.js";
import { tokensLeft } from "../../policy/budget.js";
import { estimatePlan } from "../../policy/estimate.js";
import { reopenFailed } from "../../policy/retry.js";
import { isDoubtful, leastOf, madeFrom } from "../../policy/trust.js";
import { writtenOutput } from "../../spec.js";
import {
  failureOf,
  type Instant,
  isTopmost,
  type ModelTask,
  newChild,
  outputOf,
  type PlanSource,
  type PlanTask,
  type Task,
  type TeamTask,
} from "../../state.js";
import { type Words, worded, wordsOf } from "../../words/say.js";
import { beforeModel } from "../look-ups.js";
import { callModel, callsOf, hasTriesLeft } from "../model/decide.js";
import { editedUnder, neededBy } from "../tool/edits.js";
import { finishedTasks, plannedAs, plansOf, unfinishedOf } from "./planned.js";
import { earlierReplies, hasAnswer, joined, openHandBacks } from "./replies.js";
import { needsReplan, plansLeft } from "./rounds.js";

/** A team's children come one at a time: the lead's calls, and the plans that it runs. */
export function decideTeam(task: TeamTask, now: Instant): Event[] {
  if (task.openChildren > 0 || (task.ask && task.ask.kind !== "budget")) return [];
  const { verdict } = task;
  const another =
    verdict?.verdict === "approved" || (isObject(verdict?.value) && verdict.value.result === undefined);
  // With no lead the plan cannot change, so another try goes on from where it failed.
  if (!task.spec.lead && verdict?.ask.kind === "escalation" && another)
    return reopenFailed(task.children.at(-1));
  const lookingUp = beforeModel(task);
  if (lookingUp) return lookingUp;
  const event = nextOf(task, now);
  if (event.type !== "task.created" || event.kind !== "plan") return [event];
  const [estimate, left] = [estimatePlan(task.run, event.plan, Boolean(task.spec.lead)), tokensLeft(task)];
  const message: Words = { code: "costly-plan", estimate, left };
  return estimate > left
    ? [event, { type: "alert.raised", path: event.path, code: "costly-plan", message }]
    : [event];
}

function nextOf(task: TeamTask, now: Instant): Event {
  const last = task.children.at(-1);
  if (task.verdict?.ask.kind === "escalation") return afterEscalation(task, task.verdict);
  if (last?.kind === "plan") return afterPlan(task, last, now);
  if (last?.kind === "model") return afterLead(task, last, now);
  if (last?.kind === "builtin") {
    const call = callsOf(task).at(-1);
    return call && last.end?.status === "done" ? afterLead(task, call, now) : failLike(task, last);
  }
  const given = isTopmost(task) ? task.run.start.plan : undefined;
  if (given) return adopt(task, given, "caller");
  if (task.recalled) return adopt(task, task.recalled.plan, task.recalled.template ? "cache" : "classifier");
  return task.spec.plan ? adopt(task, task.spec.plan, "contracts") : callModel(task, "plan");
}

function adopt(task: TeamTask, plan: Plan, source: PlanSource, repairs: readonly string[] = []): Event {
  if (isPlanOnly(task)) return { type: "task.done", path: task.path, value: plan };
  return newChild(task, `plan-${plansOf(task).length + 1}`, { kind: "plan", plan, source, repairs });
}

function isPlanOnly(task: TeamTask): boolean {
  return isTopmost(task) && task.run.start.planOnly === true;
}

function afterLead(task: TeamTask, call: ModelTask, now: Instant): Event {
  const reading = call.reply?.reading;
  if (reading?.kind === "result" && reading.status === "unfinished") return callModel(task, "plan");
  if (reading?.kind === "result" && reading.status !== "done")
    return escalate(task, newFailure("gave-up", reading.summary ?? { code: "no-answer" }), now);
  if (reading?.kind === "result") return deliver(task, outputOf(call) ?? null, now);
  if (reading?.kind === "faults") {
    if (hasTriesLeft(task)) return callModel(task, call.role);
    const code = call.role === "plan" ? "no-valid-plan" : "no-valid-answer";
    const why: Words = { code, faults: reading.faults };
    const failure = newFailure(call.role === "plan" ? "bad-plan" : "bad-reply", why, { origin: "model" });
    return isPlanOnly(task) ? fail(task, failure) : escalate(task, failure, now);
  }
  if (reading?.kind !== "plan") return failLike(task, call);
  if (reading.withdraw && task.children.at(-1) === call && !isPlanOnly(task)) {
    const path = `${call.path}.withdraw`;
    return { type: "task.created", path, kind: "builtin", builtin: "withdraw", value: reading.withdraw };
  }
  const previous = plansOf(task).at(-1);
  // A person who asked for another try may well want the same plan tried again.
  if (reading.unchanged && previous && previous.index >= task.since) {
    const cause = failureOf(previous);
    const why: Words = [{ code: "same-plan" }, cause ? wordsOf(cause) : ""];
    return escalate(task, newFailure("no-progress", why), now);
  }
  const { review } = task.spec;
  const verdict = task.verdict?.ask.kind === "plan-review" ? task.verdict : undefined;
  if (!review || isPlanOnly(task)) return adopt(task, reading.plan, "lead", reading.repairs);
  if (!verdict) {
    const message: Words = [{ code: "review-plan" }, reading.plan.goal ?? ""];
    return openAsk(task, { kind: "plan-review", message, value: reading.plan }, review, now);
  }
  if (verdict.verdict === "rejected") return callModel(task, "plan");
  if (verdict.verdict !== "approved") return fail(task, refusalOf(verdict));
  if (isPlan(verdict.value)) return adopt(task, verdict.value, "lead");
  return adopt(task, reading.plan, "lead", reading.repairs);
}

function afterPlan(task: TeamTask, graph: PlanTask, now: Instant): Event {
  const { lead } = task.spec;
  if (graph.end?.status === "done") return afterSuccess(task, graph, graph.end.output, now);
  const failure = failureOf(graph);
  if (!failure) return failLike(task, graph);
  const code = engineCode(failure);
  const doubted = code === "doubted" ? task.run.tasks.get(failure.path ?? "") : undefined;
  if (doubted?.end?.status === "done") return redo(task, graph, doubted, failure.message);
  // A person has already refused, and there is no lead to plan another way.
  if (task.run.stopped || (!lead && (code === "rejected" || code === "expired" || code === "withdrawn")))
    return fail(task, failure);
  const mayPlan = lead && (!needsReplan(graph) || plansLeft(task).replans > 0);
  return mayPlan ? callModel(task, "plan") : escalate(task, failure, now);
}

function afterSuccess(task: TeamTask, graph: PlanTask, output: Json, now: Instant): Event {
  const { lead } = task.spec;
  if (!lead) {
    const byId = (): Json =>
      Object.fromEntries(finishedTasks(task).map((one) => [one.id, outputOf(one) ?? null]));
    return deliver(task, graph.plan.returns === undefined ? byId() : output, now);
  }
  if (graph.plan.more || openHandBacks(graph).length > 0)
    return callModel(task, plansLeft(task).rounds > 0 ? "plan" : "answer");
  if (!hasAnswer(graph) || isUnawareOfEdit(graph)) return callModel(task, "answer");
  const earlier = earlierReplies(graph);
  if (typeof output !== "string" || !isProse(writtenOutput(task.spec)))
    return earlier.length > 0 ? callModel(task, "answer") : deliver(task, output, now);
  // The lead rewords a doubtful prose answer to say so. A structured answer is only marked in the outcome.
  if (isDoubtful(task, leastOf(madeFrom(task)))) return callModel(task, "answer");
  return deliver(task, earlier.length > 0 ? joined([...earlier, graph]) : output, now);
}

/** Whether a plan's answer was put together by a task, or from a template, that did not see an approver's edit. */
function isUnawareOfEdit(graph: PlanTask): boolean {
  const edited = editedUnder([graph]).length;
  if (edited === 0) return false;
  if (isObject(graph.plan.returns)) return true;
  // An agent is told of the edits that it waited for. A tool is not.
  const aware = madeFrom(graph).flatMap((one) => [one, ...(one.spec.kind === "agent" ? neededBy(one) : [])]);
  return editedUnder([...new Set(aware)]).length < edited;
}

/** Runs a doubted task again, with all that depended on it and all that is unfinished. No model is asked. */
function redo(task: TeamTask, graph: PlanTask, source: Task, reason: string): Event {
  const finished = finishedTasks(task).flatMap((done) => plannedAs(done) ?? []);
  const again = new Set([source.id]);
  for (const id of again)
    for (const one of finished) if (one.depends_on?.includes(id)) again.add(one.task_id);
  const unfinished = new Set(unfinishedOf(graph));
  const everPlanned = new Set(plansOf(task).flatMap(({ plan }) => plan.tasks));
  const tasks = [...everPlanned].filter(
    (one) => unfinished.has(one) || (finished.includes(one) && again.has(one.task_id)),
  );
  const plan = { ...graph.plan, tasks };
  const id = `plan-${plansOf(task).length + 1}`;
  return newChild(task, id, { kind: "plan", plan, source: graph.source, redo: { task: source.id, reason } });
}

function deliver(task: TeamTask, answer: Json, now: Instant): Event {
  const { spec, verdict } = task;
  if (verdict?.ask.kind === "doubt") {
    if (verdict.verdict === "approved") return conclude(task, answer);
    return verdict.verdict === "answered"
      ? conclude(task, verdict.value ?? null)
      : fail(task, refusalOf(verdict));
  }
  if (spec.onDoubt === "degrade" || !isDoubtful(task, leastOf(madeFrom(task)))) return conclude(task, answer);
  const message: Words = { code: "doubtful-answer", name: spec.name };
  const schema = writtenOutput(spec) ?? {};
  return openAsk(task, { kind: "doubt", message, value: answer, schema }, spec.escalation, now);
}

function escalate(task: TeamTask, failure: Failure, now: Instant): Event {
  const { name, output, escalation } = task.spec;
  const [{ path }, cause] = [failure, wordsOf(failure)];
  const message: Words =
    path === undefined ? { code: "stuck", name, cause } : { code: "stuck-at", name, path, cause };
  const value = { code: failure.code, message: failure.message };
  return openAsk(task, { kind: "escalation", message, value, schema: answersTo(output) }, escalation, now);
}

function answersTo(output: JsonSchema = {}): JsonSchema {
  return around(output, (result) => ({
    type: "object",
    properties: { result, guidance: { type: "string", minLength: 1 } },
    minProperties: 1,
    maxProperties: 1,
    additionalProperties: false,
  }));
}

function afterEscalation(task: TeamTask, decision: Decision): Event {
  const { verdict, value, ask } = decision;
  if (verdict === "rejected" || verdict === "expired") {
    const refusal = refusalOf(decision);
    return fail(task, { ...refusal, ...worded([ask.message, wordsOf(refusal)]) });
  }
  const result: Json | undefined = isObject(value) ? value.result : undefined;
  if (result !== undefined)
    return conclude(task, result, { summary: { code: "settled-by", by: decision.by ?? "" } });
  const last = task.children.at(-1);

  return callModel(task, last?.kind === "model" ? last.role : "plan");
}
