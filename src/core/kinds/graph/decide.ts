import { conclude, fail, failLike } from "../../endings.js";
import { engineCode, newFailure } from "../../errors.js";
import type { Event } from "../../events.js";
import { isList } from "../../json.js";
import { follow, resolve } from "../../references.js";
import {
  childOf,
  type EachTask,
  failureOf,
  type GraphTask,
  newChild,
  nodeOf,
  type PlanTask,
  type Task,
} from "../../state.js";
import { type Words, wordsOf } from "../../words/say.js";
import { isLeftOut } from "../each/chains.js";
import { sourceIn, stepTask } from "../team/planned.js";
import { hasAnswer, joined, repliesIn } from "../team/replies.js";

/** Runs a flow or a plan: each step begins the moment that those it needs have ended. */
export function decideGraph(task: GraphTask): Event[] {
  const { progress } = task;
  if (task.culprit) return halt(task, task.culprit);
  if (progress.remaining === 0) return [finish(task)];
  return Array.from(progress.startable, ({ id, node, each }) =>
    newChild(task, id, { kind: each === undefined ? undefined : "each", node }),
  );
}

/**
 * After a blocking failure no new step begins. A step that has started to write may finish, so that no flow stops
 * between two writes. In a plan, steps that neither write nor wait finish too, since the next plan can use them.
 */
export function halt(task: GraphTask | EachTask, culprit: Task): Event[] {
  if (task.openChildren === 0) return [failLike(task, culprit)];
  // A real failure after a decline also stops the steps that the decline let continue.
  if (task.halted && !(task.kind === "plan" && isDeclined(culprit))) return [];
  const spared = task.kind === "plan" ? sparedByDecline(task) : undefined;
  const mayFinish = ({ wrote, spec, id }: Task): boolean =>
    wrote || (task.kind === "plan" && !spec.writes && !spec.waits) || Boolean(spared?.has(id));
  return task.children
    .filter((child) => !child.end && !child.stopping && !mayFinish(child))
    .map(({ path }) => ({ type: "task.stopped", path }));
}

/** Other agents continue after a decline, except those whose writes would wait for a task that will now never begin. */
function sparedByDecline(task: PlanTask): Set<string> | undefined {
  const failed = task.children.filter(({ end }) => end?.status === "failed");
  if (!failed.every(isDeclined)) return undefined;
  const { order } = task.progress.layout;
  const never = order.findIndex(({ id, node }) => !childOf(task, id) && nodeOf(task.run.spec, node).writes);
  const agents = order
    .slice(0, never < 0 ? undefined : never)
    .filter(({ node }) => nodeOf(task.run.spec, node).kind === "agent");
  return new Set(agents.map(({ id }) => id));
}

function isDeclined(task: Task): boolean {
  return engineCode(failureOf(task)) === "declined";
}

function finish(task: GraphTask): Event {
  const { path } = task;
  const returns = task.kind === "plan" ? task.plan.returns : task.spec.returns;
  if (task.kind === "plan") {
    const replies = repliesIn(task);
    if (replies.length > 0 && replies.every((reply) => isLeftOut(reply) && reply.children.length > 0))
      return fail(task, newFailure("declined", { code: "all-declined" }));
    if (!hasAnswer(task)) return { type: "task.done", path, value: null };
    if (isList(returns)) return { type: "task.done", path, value: joined(replies) };
  }
  if (returns === undefined) return conclude(task, undefined);
  const named = typeof returns === "string" ? stepTask(task, returns) : undefined;
  const { value, absent } = resolve(named ? `$${returns}` : returns, ({ source, fields }) =>
    follow(sourceIn(task, source), fields),
  );
  if (task.kind === "flow" && (value !== undefined || named)) {
    return conclude(task, value ?? null, {
      summary: named?.end?.status === "done" ? named.end.summary : undefined,
    });
  }
  if (value !== undefined) return { type: "task.done", path, value };
  const cause = named && failureOf(named);
  const why: Words = [{ code: "answer-needs", absent: absent.join(", ") }, cause ? wordsOf(cause) : ""];
  return fail(task, newFailure("missing-input", why));
}
