import { isBreakdown } from "../errors.js";
import { limitOf, type Task } from "../state.js";

/** The highest confidence that a result may claim, given what happened. Only the first is below the default threshold. */
export const CAPS = { failedTool: 0.6, missingInput: 0.75, stale: 0.75 } as const;

export function isDoubtful(task: Task, confidence: number): boolean {
  return confidence < 1 && confidence < limitOf(task, "confidence");
}

/** The lowest confidence among these tasks. */
export function leastOf(tasks: readonly Task[]): number {
  let least = 1;
  for (const task of tasks) {
    const missing = task.end?.status === "skipped" && isBreakdown(task.end.failure);
    least = Math.min(least, missing ? CAPS.missingInput : task.end?.status === "done" ? task.confidence : 1);
  }
  return least;
}

/** How far a new task's input can be trusted. */
export function basisOf(task: Task): number {
  return Math.min(task.parent?.basis ?? 1, leastOf(givenTo(task)));
}

export function givenTo(task: Task): Task[] {
  return task.parent?.rules.children?.givenTo?.(task.parent, task) ?? [];
}

export function madeFrom(task: Task): Task[] {
  // A result that a person gave does not inherit the doubts of the task's work.
  const isTheirs = task.verdict?.verdict === "answered" && task.verdict.ask.kind !== "budget";
  return isTheirs ? [] : task.rules.madeFrom(task);
}
