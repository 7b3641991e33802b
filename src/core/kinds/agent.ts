import { fail, failLike } from "../endings.js";
import type { CallReading, Event } from "../events.js";
import { canonical } from "../json.js";
import { type AgentTask, childOf, failureOf, type ModelTask, outputOf, type Task } from "../state.js";
import { callModel, callsOf, hasTriesLeft } from "./model.js";

/** A call that has come out the same way this often is a loop when it is asked for again. */
const SAME_OUTCOMES = 3;

export function decideAgent(task: AgentTask): Event[] {
  if (task.openChildren > 0) return [];
  const turn = callsOf(task).at(-1);
  if (!turn) return [callModel(task, "turn")];
  const reading = turn.reply?.reading;
  if (reading?.kind === "result") {
    const { status, summary, confidence } = reading;
    const value = outputOf(turn) ?? null;
    if (status === "done") return [{ type: "task.done", path: task.path, value, summary, confidence }];
    if (turn.index < task.since) return [callModel(task, "turn")];
    return [fail(task, { code: status === "failed" ? "gave-up" : status, message: summary ?? status })];
  }
  if (reading?.kind === "faults") {
    if (hasTriesLeft(task)) return [nextTurn(task)];
    const message = `"${task.spec.name}" gave no usable reply: ${reading.faults.join(" ")}`;
    return [fail(task, { code: "bad-reply", message })];
  }
  if (reading?.kind !== "calls") return [failLike(task, turn)];
  const calls = task.children.at(-1) === turn ? makeCalls(task, turn, reading.calls) : [];
  return calls.length > 0 ? calls : [nextTurn(task)];
}

export function callIdOf(turn: ModelTask, index: number): string {
  return `${turn.id}.call-${index}`;
}

function nextTurn(task: AgentTask): Event {
  const { name, maxTurns } = task.spec;
  if (callsOf(task).filter(({ index }) => index >= task.since).length < maxTurns) {
    return callModel(task, "turn");
  }
  const message = `"${name}" had no result after ${maxTurns} turns (maxTurns).`;
  return fail(task, { code: "too-many-turns", message });
}

/** A call that could not be read becomes no task. The model is told why on its next turn. */
function makeCalls(task: AgentTask, turn: ModelTask, calls: readonly CallReading[]): Event[] {
  const circling = calls.find((call) => isCircling(task, call));
  if (circling) {
    const message = `"${task.spec.name}" keeps calling "${circling.name}" with the same arguments and getting the same result.`;
    return [fail(task, { code: "loop", message })];
  }
  return calls.flatMap((call, index): Event[] => {
    if (call.fault !== undefined) return [];
    const created = { type: "task.created", path: `${task.path}/${callIdOf(turn, index)}` } as const;
    const value = call.input;
    return [call.question ? { ...created, kind: "question", value } : { ...created, node: call.name, value }];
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

function outcomeOf(call: Task | undefined): string {
  return (call && failureOf(call)?.message) ?? canonical(outputOf(call) ?? null);
}
