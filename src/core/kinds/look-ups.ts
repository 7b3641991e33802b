/** `given`: what code looks up for an agent or a team, before its first model call. */

import { failLike } from "../endings.js";
import { engineCode, isBreakdown } from "../errors.js";
import type { Event } from "../events.js";
import { isObject, type Json } from "../json.js";
import type { NodeSpec } from "../spec.js";
import {
  type AgentTask,
  delegatorOf,
  failureOf,
  newChild,
  nodeOf,
  type Task,
  type TeamTask,
} from "../state.js";

export function lookUpId(name: string): string {
  return `given-${name}`;
}

/** They are its first children. */
export function lookUpsOf({ spec, children }: Task): Task[] {
  return spec.lookUps
    ? children.slice(0, Object.keys(spec.lookUps).length).filter(({ lookUp }) => lookUp)
    : [];
}

/** The look-ups whose results a model is shown: its own, and its team's that have other names. */
export function lookUpsFor(task: Task): Task[] {
  const above = delegatorOf(task);
  const own = lookUpsOf(task);
  const shared = above?.kind === "team" && task.lookUp === undefined ? lookUpsOf(above) : [];
  return [...new Map([...shared, ...own].map((one) => [one.lookUp, one])).values()];
}

/** The events that start the look-ups or report a failed one. Undefined once the model can be called. */
export function beforeModel(task: AgentTask | TeamTask): Event[] | undefined {
  const { spec, run } = task;
  if (!spec.lookUps) return undefined;
  const failed = lookUpsOf(task).find(hasFailed);
  if (failed) return [failLike(task, failed)];
  if (task.children.length > 0) return undefined;
  const request = task.input ?? task.step?.description ?? null;
  return Object.entries(spec.lookUps).map(([lookUp, node]) =>
    newChild(task, lookUpId(lookUp), { node, lookUp, value: inputFor(nodeOf(run.spec, node), request) }),
  );
}

/** A refusal such as "not found" is an answer, and is shown to the model. Any other failure stops the task. */
function hasFailed(lookUp: Task): boolean {
  const failure = failureOf(lookUp);
  return isBreakdown(failure) || engineCode(failure) === "bad-input" || engineCode(failure) === "forbidden";
}

/** The request. A look-up that takes an object gets the fields that it names, and `request` is the whole. */
function inputFor({ input }: NodeSpec, request: Json): Json {
  if (input?.type !== "object") return request;
  const offered = { request, ...(isObject(request) && request) };
  const { properties } = input;
  if (!isObject(properties)) return isObject(request) ? request : {};
  return Object.fromEntries(Object.entries(offered).filter(([field]) => Object.hasOwn(properties, field)));
}

/** The look-ups that a retry must make again before anything else, if there are any. */
export function brokenLookUps(task: Task): Task[] | undefined {
  const broken = lookUpsOf(task).filter((one) => hasFailed(one) || one.end?.status === "cancelled");
  return broken.length > 0 ? broken : undefined;
}
