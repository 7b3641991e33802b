/** What a write means for its business key. */

import type { Json } from "../../json.js";
import type { ToolTask } from "./index.js";

export interface KeyedWrite {
  readonly tenant: string;
  readonly tool: string;
  readonly key: string;
  readonly input: Json;
  readonly run: string;
  readonly path: string;
  readonly attempt: number;
  readonly origin: string;
}

export type WriteChange = { readonly write: KeyedWrite } & (
  | { readonly status: "done"; readonly result: Json }
  | { readonly status: "unknown" | "free" }
);

export function keyedWrite({ run, spec, path, attempts }: ToolTask, key: string, input: Json): KeyedWrite {
  const { tenant, id, requester } = run.start;
  // One requester's result is never handed to another.
  return {
    tenant,
    tool: spec.name,
    key,
    input: [input, requester?.id ?? null],
    run: run.start.key,
    path,
    attempt: attempts,
    origin: `${id}:${path}`,
  };
}

export function changeOf(task: ToolTask): WriteChange[] {
  const write = keyedWrite(task, task.businessKey ?? "", task.input ?? null);
  const result = task.end?.status === "done" ? task.end.output : task.landed;
  if (result !== undefined) return [{ write, status: "done", result }];
  if (task.run.inFlight.has(task) || task.phase === "finishing") return [];
  const last = task.decisions.at(-1);
  const ruledOut = last?.ask.kind === "outcome-unknown" && last.verdict === "rejected";
  const fellBack = task.openChildren > 0 || task.children.some((one) => one.kind === "tool" && one.uncertain);
  return [{ write, status: (task.uncertain && !ruledOut) || fellBack || task.accepted ? "unknown" : "free" }];
}
