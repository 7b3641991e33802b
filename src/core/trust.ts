import { isBreakdown } from "./errors.js";
import { followedAt, needsOf, placeOf } from "./inputs.js";
import { canonical, isList } from "./json.js";
import { lookUpsOf } from "./look-ups.js";
import { finishedTasks, standingTasks, stepTask } from "./planned.js";
import { referencesIn } from "./references.js";
import { earlierReplies, hasAnswer, repliesIn } from "./replies.js";
import { type AgentTask, failureOf, type GraphTask, limitOf, lineage, type Task } from "./state.js";
import { supportersOf } from "./votes.js";

/** What was observed caps what is claimed. Only the first of these is below the default threshold. */
export const CAPS = { failedTool: 0.6, missingInput: 0.75, stale: 0.75 } as const;

export function isDoubtful(task: Task, confidence: number): boolean {
  return confidence < 1 && confidence < limitOf(task, "confidence");
}

/** How far anything that rests on these can be trusted. */
export function leastOf(tasks: readonly Task[]): number {
  let least = 1;
  for (const task of tasks) {
    const missing = task.end?.status === "skipped" && isBreakdown(task.end.failure);
    least = Math.min(least, missing ? CAPS.missingInput : task.end?.status === "done" ? task.confidence : 1);
  }
  return least;
}

/** The tasks whose results a task was given, or that its caller had seen when it chose to call it. */
export function givenTo(task: Task): Task[] {
  const { parent, step } = task;
  // A lead that replans has seen the results so far, and may have copied from them.
  if (task.kind === "plan") {
    const seen = task.source === "lead" && !task.redoes ? finishedTasks(task.parent, task.index) : [];
    return [...lookUpsOf(task.parent), ...seen.filter(({ confidence }) => confidence < 1)];
  }
  if (parent?.kind === "agent") return callsOfTry(parent).filter(({ index }) => index < turnOf(task));
  const place = step && placeOf(task);
  if (!place) return [];
  // An `each` rests on what all its items need, and an item of a chain on its own earlier steps.
  if (parent?.kind === "each") return followedAt(place).flatMap(({ children }) => children[task.index] ?? []);
  const chained = place.graph.progress.layout.chained.get(place.step) ?? [];
  return needsOf(place).filter(({ id }) => !chained.includes(id));
}

function turnOf({ parent, index }: Task): number {
  return parent?.children.findLast((child) => child.kind === "model" && child.index <= index)?.index ?? 0;
}

/** How far a new task's input can be trusted. */
export function basisOf(task: Task): number {
  const { parent } = task;
  if (!parent || task.kind === "model") return parent?.basis ?? 1;
  return Math.min(parent.basis, leastOf(givenTo(task)));
}

/** Whether an agent above chose this call while another of its calls stood broken. */
export function followsBreakdown(task: Task): boolean {
  return lineage(task).some(
    (call) =>
      call.parent?.kind === "agent" && unrecovered(givenTo(call).filter(({ spec }) => spec !== call.spec)),
  );
}

/** The tasks beneath a task that its result was made from. */
export function madeFrom(task: Task): Task[] {
  // A result that a person gave rests on their word.
  if (task.verdict?.verdict === "answered" && task.verdict.ask.kind !== "budget") return [];
  switch (task.kind) {
    case "agent":
      return callsOfTry(task);
    case "flow":
    case "plan":
      return returnedTasks(task);
    case "team": {
      const last = task.children.at(-1);
      return last?.kind === "plan" && hasAnswer(last)
        ? [...earlierReplies(last), last]
        : [...lookUpsOf(task), ...standingTasks(task)];
    }
    case "review":
      return task.children.filter(({ id }) => id.startsWith("try-")).slice(-1);
    case "panel":
      return supportersOf(task);
    case "router":
      return task.children.slice(-1);
    case "builtin":
      return task.drawsOn;
    case "model":
      return [];
    default:
      return task.children;
  }
}

function returnedTasks(graph: GraphTask): Task[] {
  const returns = graph.kind === "plan" ? graph.plan.returns : graph.spec.returns;
  if (returns === undefined) return graph.children;
  if (graph.kind === "plan" && isList(returns)) return repliesIn(graph);
  const named = typeof returns === "string" && stepTask(graph, returns);
  if (named) return [named];
  return [...referencesIn(returns)].flatMap(({ reference }) => stepTask(graph, reference.source) ?? []);
}

/** The calls of an agent's present try. A redo starts from a summary, so it rests on none before it but its look-ups. */
export function callsOfTry({ children, redo }: AgentTask): Task[] {
  return children.filter(
    ({ kind, lookUp, index }) => kind !== "model" && (lookUp || index >= (redo?.from ?? 0)),
  );
}

/** A call that broke down, and was not made good by a later one with the same input. */
export function unrecovered(calls: readonly Task[]): Task | undefined {
  const same = (a: Task, b: Task): boolean => canonical(a.input ?? null) === canonical(b.input ?? null);
  return calls.find(
    (call, at) =>
      isBreakdown(failureOf(call)) &&
      !calls.slice(turnEnd(calls, at)).some((later) => later.end?.status === "done" && same(call, later)),
  );
}

/** Calls made in one turn were chosen together, so one cannot be an answer to another's failure. */
function turnEnd(calls: readonly Task[], from: number): number {
  let at = from + 1;
  while (calls[at] && calls[at]?.index === (calls[at - 1]?.index ?? 0) + 1) at += 1;
  return at;
}
