/** A run in words, for the person or the model at the other end of a front. */
import { textOf } from "../../core/json.js";
import type { Ask, Update } from "../../views/types.js";
import type { RunView } from "../api.js";
import type { Call } from "../route.js";
import { addressOf, questionsFor } from "./jobs.js";

/** What a finished answer lacks or cannot vouch for, a line each. */
export function caveatsOf({ missing, doubts }: RunView): string[] {
  return [
    ...missing.map(({ member, message }) => `Missing, from ${member}: ${message}`),
    ...doubts.map(({ member, reason }) => `In doubt, from ${member}: ${reason}`),
  ];
}

export function urlOf(call: Call, { id }: RunView): string {
  return `${addressOf(call)}/v1/runs/${encodeURIComponent(id)}`;
}

/** The answer, or else why there is none. Each front adds how to go on. */
export function wordsFor({ caller }: Call, view: RunView): string {
  const run = `The run ${view.id}`;
  switch (view.status) {
    case "done":
      return [textOf(view.output ?? null), ...caveatsOf(view)].join("\n\n");
    case "failed":
      return `${run} failed (${view.error?.code}): ${view.error?.message}`;
    case "cancelled":
      return `${run} was cancelled.`;
    case "blocked":
      return `${run} is blocked until an operator mends this: ${view.error?.message}`;
    case "running":
      return `${run} is still going.`;
    case "waiting":
      return questionsFor(caller, view)[0]?.message ?? [`${run} is waiting.`, ...awaited(view)].join("\n");
  }
}

function awaited({ asks, waits }: RunView): string[] {
  const others = waits.map(({ signal, remote, until }) => {
    if (signal) return `- For the signal "${signal}".`;
    return remote ? `- For "${remote}" to report back.` : `- Until ${until}.`;
  });
  return [...asks.map(awaitedAsk), ...others];
}

function awaitedAsk({ kind, to = "an approver", message }: Ask): string {
  return `- For ${to}, who decides in Convoke's inbox and not here (${kind}): ${message}`;
}

/** A line for a member's task that has begun or ended. Model calls are too many to mention. */
export function progressOf(update: Update): string | undefined {
  if (update.type !== "task") return undefined;
  const { parent, kind, name, status } = update.task;
  const isMember = parent !== undefined && kind !== "model" && kind !== "plan";
  return isMember && status !== "queued" ? `${name}: ${status}` : undefined;
}
