import { remembered } from "../../collections/maps.js";
import { engineCode } from "../../errors.js";
import type { TaskPrepared } from "../../events.js";
import { canonical } from "../../json.js";
import { branchOf, isRepeater, mayRepeat, supersedes } from "../../policy/repeats.js";
import { type AgentTask, failureOf, lineage, type Task, type ToolTask } from "../../state.js";
import { isWriteCall } from "./write-order.js";

export function noteWrite(task: ToolTask, prepared: TaskPrepared): void {
  task.businessKey = prepared.businessKey;
  task.given = prepared.given;
  task.resource = prepared.resource;
  task.approval = prepared.approval ?? task.spec.approval;
  const guarded = task.spec.effect !== "read" || task.approval;
  if (!guarded || !lineage(task).some(isRepeater)) return;
  // After an edit the task is filed under both its old and its new arguments.
  task.signature = `${task.spec.name} ${canonical(prepared.value ?? null)}`;
  const same = remembered(task.run.writes, task.signature, () => []);
  if (same.at(-1) !== task) same.push(task);
}

/**
 * The earlier call with the same arguments that this one repeats. Its result is reused, and the write is not made
 * again. Each earlier call covers one repeat: if a flow pays the same amount twice and got only as far as the first,
 * running it again makes the second payment.
 */
export function originalOf(task: ToolTask): ToolTask | undefined {
  const same = task.signature === undefined ? undefined : task.run.writes.get(task.signature);
  if (!same || same.length === 1 || !lineage(task).some(mayRepeat)) return undefined;
  const earlier = same.slice(0, same.indexOf(task));
  const originals = earlier.filter((other) => repeats(task, other) && standsAsOriginal(other));
  const usedUp = earlier.filter(
    (other) =>
      !repeats(task, other) &&
      originals.some((one) => same.indexOf(one) < same.indexOf(other) && repeats(other, one)),
  );
  return originals[usedUp.length];
}

function repeats(task: ToolTask, earlier: ToolTask): boolean {
  const fork = branchOf(earlier, task)?.parent;
  if (!fork || !isRepeater(fork)) return false;
  // An agent may repeat a call on purpose, to set a value back, unless the tool is `once`.
  return fork.kind !== "agent" || task.spec.effect === "once" || supersedes(task, earlier);
}

/** Whether this write belongs to a redo whose earlier try used the same tool with other arguments. */
export function revises(task: ToolTask): boolean {
  const redone = lineage(task).flatMap(
    (one) => one.parent?.rules.children?.redoneBy?.(one.parent, one) ?? [],
  );
  const differs = ({ spec, signature }: ToolTask): boolean =>
    spec === task.spec && signature !== task.signature;
  return redone.flatMap(writesUnder).some((write) => write.wrote && differs(write)) && !originalOf(task);
}

/** Whether a later write by the same tool may have undone an idempotent one, so that its result no longer holds. */
export function isOverwritten(original: ToolTask): boolean {
  if (original.spec.effect !== "idempotent" || original.businessKey !== undefined) return false;
  const all = [...original.run.tasks.values()];
  return all
    .slice(all.indexOf(original) + 1)
    .some(
      (later) =>
        later.kind === "tool" &&
        later.wrote &&
        later.spec === original.spec &&
        later.resource === original.resource &&
        later.signature !== original.signature,
    );
}

/** The writes at or beneath a task that have taken effect, also those that were given a recorded result. */
export function writesUnder(task: Task): ToolTask[] {
  if (!task.spec.writes) return [];
  if (task.kind !== "tool") return task.children.flatMap(writesUnder);
  // A tool that ended with its fallback's result made no write of its own.
  const fellBack = task.children.at(-1)?.end?.status === "done";
  const tookEffect = (task.end?.status === "done" && !fellBack) || task.landed !== undefined;
  return tookEffect ? [task] : task.children.flatMap(writesUnder);
}

/** The same, with each write once however often this run has asked for it. */
export function distinctWrites(tasks: readonly Task[]): ToolTask[] {
  return tasks.flatMap(writesUnder).filter(({ end, run }) => {
    const original = end?.status === "done" ? end.replayOf : undefined;
    return original === undefined || !(run.tasks.has(original) || original.startsWith(`${run.start.id}:`));
  });
}

/** Whether the write happened, may have happened, is still pending, or was rejected by a person. */
function standsAsOriginal(task: ToolTask): boolean {
  if (!task.end) return true;
  if (task.end.status === "done") return task.spec.effect !== "read" && task.end.replayOf === undefined;
  return task.uncertain || wasForbidden(task);
}

export function wasForbidden(task: ToolTask): boolean {
  const code = engineCode(failureOf(task));
  return code === "withdrawn" || (code === "rejected" && task.decisions.length > 0);
}

/** An agent's writes that failed, unless a later turn succeeded with that tool, on the same thing as far as is known. */
export function failedWrites(agent: AgentTask): Task[] {
  const targetOf = (call: Task): string | undefined =>
    call.kind === "tool" ? (call.resource ?? call.businessKey) : undefined;
  const failed: Task[] = [];
  const madeLater: Task[] = [];
  const madeInTurn: Task[] = [];
  for (const child of agent.children.toReversed()) {
    if (child.kind === "model") madeLater.push(...madeInTurn.splice(0));
    if (!isWriteCall(child)) continue;
    const target = targetOf(child);
    const makesGood = (later: Task): boolean =>
      later.spec === child.spec && (target === undefined || target === targetOf(later));
    if (child.end?.status === "done") madeInTurn.push(child);
    else if (failureOf(child) && !madeLater.some(makesGood)) failed.unshift(child);
  }
  return failed;
}
