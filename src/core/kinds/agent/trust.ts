/** How the calls that an agent has made bear on what it does next. */

import { isBreakdown } from "../../errors.js";
import { canonical } from "../../json.js";
import { givenTo } from "../../policy/trust.js";
import { type AgentTask, failureOf, lineage, type Task } from "../../state.js";

/** The calls of an agent's current try. A redo starts from a summary, so of earlier calls only look-ups count. */
export function callsOfTry({ children, redo }: AgentTask): Task[] {
  return children.filter(
    ({ kind, lookUp, index }) => kind !== "model" && (lookUp || index >= (redo?.from ?? 0)),
  );
}

/** Whether an agent above chose this call after another of its calls broke down and was not recovered. */
export function followsBreakdown(task: Task): boolean {
  return lineage(task).some(
    (call) =>
      call.parent?.kind === "agent" && unrecovered(givenTo(call).filter(({ spec }) => spec !== call.spec)),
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

/** The calls of one turn were chosen together, so none can be a reaction to another's failure. */
function turnEnd(calls: readonly Task[], from: number): number {
  let at = from + 1;
  while (calls[at] && calls[at]?.index === (calls[at - 1]?.index ?? 0) + 1) at += 1;
  return at;
}

/** The index of the model call that asked for this one. */
export function turnOf({ parent, index }: Task): number {
  return parent?.children.findLast((child) => child.kind === "model" && child.index <= index)?.index ?? 0;
}
