/** A worker may serve any runnable. This is how a lone tool differs from the rest. */

import type { Json } from "../../../core/json.js";
import type { Effect, NodeSpec } from "../../../core/spec.js";
import type { Task } from "../../../core/state.js";
import type { Runnable } from "../../../define/runnable.js";
import type { ToolContext } from "../../../define/tool.js";
import { invoke } from "../../user-code.js";

/** How the hub may repeat it. Only a lone tool is handed the hub's key, so nothing larger that writes is safe to repeat. */
export function repeatingOf(spec: NodeSpec): { effect: Effect; retries?: number } {
  if (spec.kind === "tool") return { effect: spec.effect, retries: spec.retries };
  return { effect: spec.writes ? "once" : "read" };
}

type Sent = { readonly idempotency_key: string; readonly attempt: number };

/** A tool that gets the hub's idempotency key, which is the same on every replica, and leaves retries to it. */
export function underHub(runnable: Runnable, sent: (context: ToolContext) => Sent): Runnable {
  const { spec, code } = runnable;
  if (spec.kind !== "tool" || spec.remote) return runnable;
  const run = (input: Json, context: ToolContext): unknown => {
    const { idempotency_key: key, attempt } = sent(context);
    const told: ToolContext = { ...context, key, attempt };
    return invoke(runnable, "run", input, told);
  };
  const functions = { ...code.functions, run };
  return { ...runnable, spec: { ...spec, retries: 0 }, code: { ...code, functions } };
}

/** Of a task that failed. A lone tool knows whether its attempts took effect, and anything larger only that it tried. */
export function mayHaveWritten(task: Task): boolean | undefined {
  return task.kind === "tool" && task.children.length === 0 ? task.uncertain : task.wrote;
}
