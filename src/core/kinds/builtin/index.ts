import type { Builtin, NodeSpec } from "../../spec.js";
import { misplaced, type Task, type TaskBase } from "../../state.js";
import type { Kind } from "../kind.js";

/** Work that Convoke does itself, with no effect outside the run. */
export interface BuiltinTask extends TaskBase {
  readonly kind: "builtin";
  readonly spec: NodeSpec;
  readonly builtin: Builtin;
  drawsOn: Task[];
}

export const builtin: Kind<BuiltinTask> = {
  create(base, spec, event) {
    if (event.kind !== "builtin") throw misplaced(base);
    return Object.assign(base, { kind: "builtin" as const, spec, builtin: event.builtin, drawsOn: [] });
  },
  // The runtime does all its work while preparing it.
  decide: () => [],
  evolve(task, event) {
    if (event.type === "task.done")
      task.drawsOn = event.drawsOn?.flatMap((path) => task.run.tasks.get(path) ?? []) ?? [];
  },
  retries: () => [],
  madeFrom: ({ drawsOn }) => drawsOn,
  records: () => [],
  shows: (task) => ({ name: task.builtin }),
};
