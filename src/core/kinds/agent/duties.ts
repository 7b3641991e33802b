/** What an agent owes, given where it stands. */

import type { JsonSchema } from "../../json.js";
import { writtenOutput } from "../../spec.js";
import { placeOf } from "../graph/place.js";
import type { Task } from "../index.js";
import { isArbiter } from "../panel/votes.js";
import { isReviewer, isTry, VERDICT } from "../review/tries.js";
import type { AgentTask } from "./index.js";

/** A try under `checks` takes its role from the checked task. */
function asMember(task: Task): Task {
  return task.parent && isTry(task) ? task.parent : task;
}

/** Its own output schema, or else the one that its role as a reviewer or a panel member needs. */
export function expectedOutput(task: Task): JsonSchema | undefined {
  const member = asMember(task);
  if (task.spec.output || task.kind !== "agent") return writtenOutput(task.spec);
  return isReviewer(member)
    ? VERDICT
    : member.parent?.kind === "panel"
      ? writtenOutput(member.parent.spec)
      : undefined;
}

/** Members of teams and panels, and a router's that may decline, report a status and a confidence with their data. */
export function reports(agent: AgentTask): boolean {
  const member = asMember(agent);
  if (isReviewer(member) || isArbiter(member)) return false;
  if (member.parent?.kind === "router") return agent.spec.declines !== undefined;
  return member.parent?.kind === "panel" || placeOf(agent)?.plan !== undefined;
}

export function unmetRequirement({ spec, children }: AgentTask): string | undefined {
  const succeeded = children.filter(({ kind, end }) => kind !== "model" && end?.status === "done");
  const unmet = spec.requires.filter((name) => !succeeded.some((call) => call.spec.name === name));
  return unmet.length > 0
    ? `It does not count until you have called ${unmet.join(" and ")}, with success.`
    : undefined;
}
