import { isObject, type Json } from "../../json.js";
import type { NodeSpec, Task } from "../index.js";

/** The arguments that come from the requester or tenant, which no model sees and no edit changes. */
export function boundOf({ spec }: Task): string[] {
  return Object.keys((spec.kind === "tool" && spec.bind) || {});
}

/** A task's input, or another for it, less those arguments. */
export function unboundOf(task: Task, input: Json = task.input ?? null): Json {
  const bound = boundOf(task);
  if (bound.length === 0 || !isObject(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([key]) => !bound.includes(key)));
}

/** An edit of a call's arguments, with the bound ones that it leaves out put back from the input that was asked about. */
export function withBound(task: Task, edit: Json, asked: Json = null): Json {
  const bound = Object.entries(isObject(asked) ? asked : {}).filter(([key]) => boundOf(task).includes(key));
  return isObject(edit) ? { ...edit, ...Object.fromEntries(bound) } : edit;
}

/** An agent that joined through the API has no code in any process. */
export function isRegistered(spec: NodeSpec): boolean {
  return spec.kind === "tool" && spec.remote?.registered === true;
}
