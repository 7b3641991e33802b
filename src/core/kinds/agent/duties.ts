import type { JsonSchema } from "../../json.js";
import { writtenOutput } from "../../spec.js";
import { placeOf } from "../graph/place.js";
import type { Task } from "../index.js";
import { isArbiter } from "../panel/votes.js";
import { isReviewer, isTry, VERDICT } from "../review/tries.js";
import type { AgentTask } from "./index.js";

/** What an agent owes, given where it stands. */

/** A try under `checks` takes its role from the checked task. */
function seatOf(task: Task): Task {
  return task.parent && isTry(task) ? task.parent : task;
}

/** Its own output schema, or else the one that its role as a reviewer or a panel member needs. */
export function expectedOutput(task: Task): JsonSchema | undefined {
  const seat = seatOf(task);
  if (task.spec.output || task.kind !== "agent") return writtenOutput(task.spec);
  return isReviewer(seat)
    ? VERDICT
    : seat.parent?.kind === "panel"
      ? writtenOutput(seat.parent.spec)
      : undefined;
}

/** Members of teams and panels, and a router's that may decline, report a status and a confidence with their data. */
export function reports(agent: AgentTask): boolean {
  const seat = seatOf(agent);
  if (isReviewer(seat) || isArbiter(seat)) return false;
  if (seat.parent?.kind === "router") return agent.spec.declines !== undefined;
  return seat.parent?.kind === "panel" || placeOf(agent)?.plan !== undefined;
}

export function unmetRequirement({ spec, children }: AgentTask): string | undefined {
  const succeeded = children.filter(({ kind, end }) => kind !== "model" && end?.status === "done");
  const unmet = spec.requires.filter((name) => !succeeded.some((call) => call.spec.name === name));
  return unmet.length > 0
    ? `It does not count until you have called ${unmet.join(" and ")}, with success.`
    : undefined;
}
