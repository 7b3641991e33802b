/** What follows when an approver changes a call's arguments. */

import type { Failure } from "../../errors.js";
import type { Event } from "../../events.js";
import { canonical, leavesOf, textOf } from "../../json.js";
import { type Decision, openAsk } from "../../policy/asks.js";
import { parseReference } from "../../references.js";
import type { Instant, Task, ToolTask } from "../../state.js";
import { type Words, wordsOf } from "../../words/say.js";
import { needsOf } from "../graph/inputs.js";
import { placeOf } from "../graph/place.js";
import { unboundOf, withBound } from "./spec.js";

/** The decision that gave a call its present arguments, if those differ from what was first asked for. */
export function editOf(task: Task): Decision | undefined {
  const approvals = task.decisions.filter(({ ask }) => ask.kind === "approval");
  const edit = approvals.findLast(({ value }) => value !== undefined);
  const textFor = (input: Decision["value"]): string => canonical(unboundOf(task, input ?? null));
  return edit && textFor(edit.value) !== textFor(approvals[0]?.ask.input) ? edit : undefined;
}

/** The calls at or beneath these tasks that were made with edited arguments. A repeat stands for its original. */
export function editedUnder(tasks: readonly Task[]): Task[] {
  const found = tasks.flatMap((task): Task[] => {
    const { run, end, children } = task;
    if (!run.hasEdits) return [];
    const made = end?.status === "done" && (run.tasks.get(end.replayOf ?? "") ?? task);
    return made && editOf(made) ? [made] : editedUnder(children);
  });
  return [...new Set(found)];
}

/** If an edit is refused, the ask goes back to the editor. Nobody else can fix it, and a retry would repeat it. */
export function askEditorAgain(task: ToolTask, refusal: Failure, now: Instant): Event | undefined {
  const edit = editOf(task);
  if (!edit || task.uncertain) return undefined;
  const { input, to, escalateTo, openedAt, expiresAt } = edit.ask;
  const value = withBound(task, edit.value ?? null, input);
  const message: Words = {
    code: "edit-refused",
    name: task.spec.name,
    by: edit.by ?? "",
    cause: wordsOf(refusal),
  };
  const audience = { to, escalateTo, withinMs: expiresAt && expiresAt - openedAt };
  return openAsk(task, { kind: "approval", message, value, refusedEdit: true }, audience, now);
}

/**
 * An edited call that may have made this call's arguments wrong. For example, a model asks for a refund and for an
 * email that states the amount, and an approver changes the amount. The edited call is earlier in the same turn, or is
 * one that this task waits for in a lead's plan. This also covers a write in a flow whose input a model wrote.
 */
export function editBefore(task: Task): Task | undefined {
  const { parent } = task;
  if (!task.run.hasEdits) return undefined;
  if (parent && placeOf(task)?.graph.kind === "flow") return editBefore(parent);
  if (parent?.kind === "agent") {
    const turn = parent.children.findLastIndex(({ kind, index }) => kind === "model" && index < task.index);
    return editedUnder(parent.children.slice(turn + 1, task.index))[0];
  }
  const place = placeOf(task);
  if (place?.plan?.source !== "lead") return undefined;
  const isWritten = leavesOf(place.step.input ?? []).some((leaf) => !parseReference(textOf(leaf)));
  return isWritten ? editedUnder(neededBy(task))[0] : undefined;
}

/** The tasks of its flow or plan that it waited for, directly or through others. */
export function neededBy(task: Task): Task[] {
  const found = new Set([task]);
  for (const one of found) {
    const place = placeOf(one);
    for (const need of place ? needsOf(place) : []) found.add(need);
  }
  return [...found].slice(1);
}
