import { fail, failLike } from "../../endings.js";
import { newFailure } from "../../errors.js";
import type { CallReading, Claim, Event } from "../../events.js";
import { canonical, type Json, preview } from "../../json.js";
import { CAPS, isDoubtful, leastOf } from "../../policy/trust.js";
import {
  type AgentTask,
  childOf,
  failureOf,
  lineage,
  type ModelTask,
  newChild,
  nodeOf,
  outputOf,
  type Task,
} from "../../state.js";
import { say, type Words } from "../../words/say.js";
import { needsOf } from "../graph/inputs.js";
import { placeOf } from "../graph/place.js";
import { beforeModel } from "../look-ups.js";
import { callModel, callsOf, hasTriesLeft } from "../model/decide.js";
import { plansOf } from "../team/planned.js";
import { answersRequest, returnedIds } from "../team/replies.js";
import { inBatch } from "./batches.js";
import { callsOfTry, unrecovered } from "./trust.js";

/** After this many identical calls with identical results, asking again counts as a loop. */
const SAME_OUTCOMES = 3;

export function decideAgent(task: AgentTask): Event[] {
  if (task.openChildren > 0) return [];
  const turn = turnsOf(task).at(-1);
  if (!turn) return beforeModel(task) ?? inBatch(task) ?? [callModel(task, "turn")];
  const reading = turn.reply?.reading;
  if (reading?.kind === "result") {
    if (turn.index < task.since) return [callModel(task, "turn")];
    return [reading.status === "done" ? weigh(task, outputOf(turn) ?? null, reading) : giveUp(task, reading)];
  }
  if (reading?.kind === "faults") {
    if (hasTriesLeft(task)) return [nextTurn(task)];
    const why: Words = { code: "bad-reply", name: task.spec.name, faults: reading.faults };
    return [fail(task, newFailure("bad-reply", why, { origin: "model" }))];
  }
  if (reading?.kind !== "calls") return [failLike(task, turn)];
  const calls = task.children.at(-1) === turn ? makeCalls(task, turn, reading.calls) : [];
  return calls.length > 0 ? calls : [afterCalls(task, turn, reading.calls)];
}

export function turnsOf(task: AgentTask): ModelTask[] {
  return callsOf(task).filter(({ role }) => role === "turn");
}

/** A reply that came with the calls is checked only now that their results are known. */
function afterCalls(task: AgentTask, turn: ModelTask, calls: readonly CallReading[]): Event {
  const index = calls.findIndex(isReply);
  const call = calls[index];
  if (!call || call.fault !== undefined) return nextTurn(task);
  const id = callIdOf(turn, index);
  const reply = childOf(task, id);
  if (!reply) return newChild(task, id, { kind: "builtin", builtin: "reply", value: call.input });
  const { end } = reply;
  if (end?.status !== "done" || turn.index < task.since) return nextTurn(task);
  return weigh(task, end.output, { ...end, summary: end.summary && say(end.summary) });
}

export function isReply(call: CallReading): boolean {
  return call.fault === undefined && call.builtin === "reply";
}

/** A member that got the same task as another, and reports that nothing else is asked, is idle and has not failed. */
function giveUp(task: AgentTask, { status, summary, rest }: Claim): Event {
  const { parent, path } = task;
  const twins =
    parent?.kind === "plan" && answersRequest(task)
      ? returnedIds(parent.plan).map((id) => parent.planned.get(id))
      : [];
  const shares =
    twins.filter((one) => one?.input === "$input" && one.description === task.step?.description).length > 1;
  if (status === "declined" && rest === "" && shares && !task.wrote) return { type: "task.skipped", path };
  const code = status === "failed" ? "gave-up" : status;
  return fail(task, newFailure(code, summary ?? status, { origin: "model" }));
}

/**
 * A result made doubtful by a broken tool is redone once, before anything uses it, since the tool may work now. An
 * agent that is merely unsure would see the same prompt again, so its result is kept and marked as doubtful. So is one
 * with doubtful inputs: their source has been redone already, or is redone now if the agent names it.
 */
function weigh(task: AgentTask, value: Json, claim: Omit<Claim, "status">): Event {
  const { summary, confidence: claimed = 1, doubts, undone, rest } = claim;
  if (undone && isWaitedForByWrite(task))
    return fail(task, { code: "gave-up", message: summary ?? preview(value, 400), origin: "model" });
  const calls = callsOfTry(task);
  const broken = unrecovered(calls);
  const confidence = Math.min(claimed, broken ? CAPS.failedTool : 1);
  const doubt: Words = broken
    ? { code: "tool-failed", name: broken.spec.name }
    : (summary ?? { code: "unsure" });
  const report = {
    path: task.path,
    value,
    summary,
    undone,
    rest,
    ...(confidence < 1 && { confidence, doubt }),
  };
  if (!isDoubtful(task, confidence)) return { type: "task.done", ...report };
  const source = doubtedSource(task, doubts);
  if (source && !wasRedone(source))
    return fail(task, newFailure("doubted", doubt, { origin: "model", path: source.path }));
  const inherited = source || isDoubtful(task, Math.min(task.basis, leastOf(calls)));
  return { type: broken && !task.redo && !inherited ? "task.redone" : "task.done", ...report };
}

/** Whether a planned write waits for this task. It assumes that the work was done, so otherwise the lead must replan. */
function isWaitedForByWrite(task: AgentTask): boolean {
  const place = placeOf(task);
  if (!place?.plan || lineage(task).some(({ kind }) => kind === "panel")) return false;
  const after = new Set([place.step]);
  for (const { id } of after)
    for (const step of place.graph.progress.layout.dependants.get(id) ?? []) after.add(step);
  return [...after].slice(1).some(({ node }) => nodeOf(task.run.spec, node).writes);
}

function doubtedSource(task: AgentTask, id: string | undefined): Task | undefined {
  const place = placeOf(task);
  if (!place?.plan || lineage(task).some(({ kind }) => kind === "panel")) return undefined;
  return needsOf(place).find((need) => need.id === id && need.end?.status === "done");
}

function wasRedone({ redo, parent, id }: Task): boolean {
  return (
    Boolean(redo) ||
    (parent?.kind === "plan" && plansOf(parent.parent).some(({ redoes }) => redoes?.task === id))
  );
}

export function callIdOf(turn: ModelTask, index: number): string {
  return `${turn.id}.call-${index}`;
}

/** The calls that a turn asked for, each with its task. One that could not be read has none. */
export function askedIn(turn: ModelTask): { call: CallReading; id: string; made?: Task }[] {
  const reading = turn.reply?.reading;
  return (reading?.kind === "calls" ? reading.calls : []).map((call, index) => {
    const id = callIdOf(turn, index);
    return { call, id, made: childOf(turn.owner, id) };
  });
}

/** The id that the model gave its call, where an agent's model asked for this task. */
export function modelsIdOf(task: Task): string | undefined {
  const { parent } = task;
  const turn =
    parent?.kind === "agent" ? turnsOf(parent).findLast(({ index }) => index < task.index) : undefined;
  return turn && askedIn(turn).find(({ made }) => made === task)?.call.id;
}

function nextTurn(task: AgentTask): Event {
  const { name, maxTurns } = task.spec;
  if (turnsOf(task).filter(({ index }) => index >= task.since).length < maxTurns) {
    return callModel(task, "turn");
  }
  const why: Words = { code: "too-many-turns", name, turns: maxTurns };
  return fail(task, newFailure("too-many-turns", why, { origin: "model" }));
}

/** A call that could not be read becomes no task. The model is told why on its next turn. */
function makeCalls(task: AgentTask, turn: ModelTask, calls: readonly CallReading[]): Event[] {
  const circling = calls.find((call) => isCircling(task, call));
  if (circling) {
    const why: Words = { code: "loop", name: task.spec.name, tool: circling.name };
    return [fail(task, newFailure("loop", why, { origin: "model" }))];
  }
  return calls.flatMap((call, index): Event[] => {
    if (call.fault !== undefined || isReply(call)) return [];
    const id = callIdOf(turn, index);
    const { input: value, builtin, name: node } = call;
    if (builtin === "ask_requester") return [newChild(task, id, { kind: "question", value })];
    return [newChild(task, id, builtin ? { kind: "builtin", builtin, value } : { node, value })];
  });
}

function isCircling(task: AgentTask, call: CallReading): boolean {
  const asked = (one: CallReading): string => one.fault ?? canonical(one.input);
  const outcomes = callsOf(task).flatMap((turn) => {
    const reading = turn.reply?.reading;
    if (reading?.kind !== "calls" || turn.index < task.since || turn === task.children.at(-1)) return [];
    const index = reading.calls.findIndex((one) => one.name === call.name && asked(one) === asked(call));
    return index < 0 ? [] : [outcomeOf(childOf(task, callIdOf(turn, index)))];
  });
  return outcomes.length >= SAME_OUTCOMES && new Set(outcomes.slice(-SAME_OUTCOMES)).size === 1;
}

export function outcomeOf(call: Task | undefined): string {
  return (call && failureOf(call)?.message) ?? canonical(outputOf(call) ?? null);
}
