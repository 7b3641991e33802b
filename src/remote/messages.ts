/** From a task to the protocol, and from a result back to what the engine records. */

import { hash } from "node:crypto";
import { digest } from "../core/digest.js";
import type { FailedAttempt } from "../core/events.js";
import { isProse, preview } from "../core/json.js";
import { placeOf, plansAbove } from "../core/kinds/graph/place.js";
import { constraintsOf, goalOf } from "../core/kinds/team/planned.js";
import { writtenOutput } from "../core/spec.js";
import { lineage, type ToolTask } from "../core/state.js";
import type { AttemptRow } from "../store/remote/attempts.js";
import { iso } from "../views/asks.js";
import { chainOf, spanIdOf } from "./chain.js";
import type { Result, TaskMessage } from "./protocol.js";
import type { RemoteServices } from "./remotes.js";
import type { RemoteResult } from "./types.js";

export function taskIdOf({ run, path }: ToolTask, attempt: number): string {
  return digest(JSON.stringify([run.start.key, path, attempt]));
}

export function hashOfToken(token: string): string {
  return hash("sha256", token);
}

export function taskMessage(
  { config, catalog, clock }: RemoteServices,
  task: ToolTask,
  { number, key, token }: { number: number; key: string; token: string },
): TaskMessage {
  const { spec, run, input = null } = task;
  const { tenant, requester, context, asked } = run.start;
  const task_id = taskIdOf(task, number);
  const chain = chainOf(run);
  const now = clock.now();
  const base = config.hub?.url && `${config.hub.url.replace(/\/$/, "")}/v1/tasks/${task_id}`;
  const deadline = iso(now + (spec.remote?.deadlineMs ?? 0));
  const output = writtenOutput(spec);
  const style = !isProse(output) ? "structured" : "prose";
  return {
    protocol: 1,
    kind: "task",
    task_id,
    type: spec.name,
    input,
    tenant,
    requester,
    context,
    time_zone: asked?.timeZone,
    ...describeTask(task),
    output_schema: output ?? {},
    callback: base ? { url: `${base}/result`, delegate_url: `${base}/runs`, token, deadline } : null,
    idempotency_key: key,
    attempt: number,
    deadline: iso(now + spec.timeoutMs),
    traceparent: `00-${chain.id}-${spanIdOf(task)}-01`,
    chain_id: chain.id,
    depth: chain.depth,
    stale_ok: !task.redo && lineage(task).some((above) => above.spec.cache?.staleMs),
    format_style: catalog.find(spec.name)?.code.functions.endpoint?.()?.formatStyle ?? style,
  };
}

/** What a remote agent is told besides its input. */
function describeTask(task: ToolTask): { goal?: string; constraints: string[]; description?: string } {
  const plans = plansAbove(task);
  const [nearest] = plans;
  return {
    goal: nearest && goalOf(nearest),
    constraints: constraintsOf(plans),
    description: placeOf(task)?.step.description,
  };
}

/** The attempt that a row of the store is about. */
export function refOf({ run, path, attempt }: Pick<AttemptRow, "run" | "path" | "attempt">) {
  return { key: run, path, attempt };
}

/** A worker has gone with the task in hand, so a write may have been made. */
export function workerLost({ spec }: ToolTask, message: string): FailedAttempt {
  return { failure: { code: "worker-lost", message, retryable: true }, uncertain: spec.writes || undefined };
}

/** The protocol gives these two refusals a meaning. Any other code is the worker's own. */
export const HANDS_BACK: readonly string[] = ["declined", "false-premise"];

/** A worker's words go in the journal, so they are cut short, and cleared of its token. */
export function settlementOf(given: Result, writes: boolean, token?: string): RemoteResult | FailedAttempt {
  const result: Result = token ? JSON.parse(JSON.stringify(given).replaceAll(token, "[redacted]")) : given;
  if (result.status === "done") {
    const { output, summary, confidence } = result;
    return { output, summary: summary && preview(summary, 500), confidence };
  }
  const message = preview(result.message, 2000);
  switch (result.status) {
    case "refused": {
      const { code, origin = HANDS_BACK.includes(code) ? "user" : undefined } = result;
      return {
        failure: origin ? { code, message, origin } : { code, message, origin: "user", declared: true },
      };
    }
    case "unavailable": {
      const { retry_after_ms: retryAfterMs } = result;
      const code = retryAfterMs === undefined ? "unavailable" : "rate-limited";
      return { failure: { code, message, origin: "user", retryable: true }, retryAfterMs };
    }
    case "failed":
      return {
        failure: { code: "tool-error", message, origin: "user", retryable: true },
        uncertain: writes || undefined,
      };
  }
}
