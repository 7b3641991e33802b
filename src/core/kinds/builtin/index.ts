import { recordLeaf } from "../../recording.js";
import type { Builtin, NodeSpec, OuterTool } from "../../spec.js";
import { OUTER_TOOLS } from "../../spec.js";
import { misplaced, type Task, type TaskBase } from "../../state.js";
import type { Kind } from "../kind.js";

/** Work that Convoke does itself. It can be done again after a crash, so it needs no attempt. */
export interface BuiltinTask extends TaskBase {
  readonly kind: "builtin";
  readonly spec: NodeSpec;
  readonly builtin: Builtin;
  drawsOn: Task[];
}

export function isOuterTool(name: Builtin): name is OuterTool {
  return OUTER_TOOLS.some((one) => one === name);
}

export const builtin: Kind<BuiltinTask> = {
  create(base, spec, event) {
    if (event.kind !== "builtin") throw misplaced(base);
    const task = Object.assign(base, { kind: "builtin" as const, spec, builtin: event.builtin, drawsOn: [] });
    if (event.builtin === "withdraw") base.run.withdrawals.push(task);
    return task;
  },
  // The runtime does all its work while preparing it.
  decide: () => [],
  evolve(task, event) {
    if (event.type === "task.done")
      task.drawsOn = event.drawsOn?.flatMap((path) => task.run.tasks.get(path) ?? []) ?? [];
  },
  retries: () => [],
  madeFrom: ({ drawsOn }) => drawsOn,
  records: (task, kept) => (isOuterTool(task.builtin) ? recordLeaf(task, kept) : []),
  shows: (task) => ({ name: task.builtin }),
};
