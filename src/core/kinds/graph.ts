import { conclude, fail, failLike } from "../endings.js";
import type { Event } from "../events.js";
import { sourceIn, stepTask } from "../planned.js";
import { resolve } from "../references.js";
import { type EachTask, failureOf, type GraphTask, type Task } from "../state.js";

/** Runs a flow or a plan: each step begins the moment that those it needs have ended. */
export function decideGraph(task: GraphTask): Event[] {
  const { progress, path } = task;
  if (task.culprit) return halt(task, task.culprit);
  if (progress.remaining === 0) return [finish(task)];
  return Array.from(progress.startable, ({ id, node, each }) => ({
    type: "task.created",
    path: `${path}/${id}`,
    kind: each === undefined ? undefined : "each",
    node,
  }));
}

/**
 * After a blocking failure nothing new begins. A step that has started to write is left to finish,
 * so that no flow is cut between two of its writes. In a plan, so is work that can neither write nor
 * wait, since the next plan will want its result.
 */
export function halt(task: GraphTask | EachTask, culprit: Task): Event[] {
  if (task.openChildren === 0) return [failLike(task, culprit)];
  if (task.halted) return [];
  const mayFinish = ({ wrote, spec }: Task): boolean =>
    wrote || (task.kind === "plan" && !spec.writes && !spec.waits);
  return task.children
    .filter((child) => !child.end && !child.stopping && !mayFinish(child))
    .map(({ path }) => ({ type: "task.stopped", path }));
}

function finish(task: GraphTask): Event {
  const { path } = task;
  const returns = task.kind === "plan" ? task.plan.returns : task.spec.returns;
  if (returns === undefined) {
    return task.kind === "flow" ? conclude(task, undefined) : { type: "task.done", path, value: null };
  }
  const named = typeof returns === "string" ? stepTask(task, returns) : undefined;
  const { value, absent } = resolve(named ? `$${returns}` : returns, (name) => sourceIn(task, name));
  if (task.kind === "flow" && (value !== undefined || named)) {
    return conclude(task, value ?? null, {
      summary: named?.end?.status === "done" ? named.end.summary : undefined,
    });
  }
  if (value !== undefined) return { type: "task.done", path, value };
  const cause = named && failureOf(named);
  const message = `The answer needs ${absent.join(", ")}, which is missing. ${cause?.message ?? ""}`.trim();
  return fail(task, { code: "missing-input", message });
}
