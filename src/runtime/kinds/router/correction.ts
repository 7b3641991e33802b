import { ConvokeError, suggest } from "../../../core/errors.js";
import type { Event } from "../../../core/events.js";
import type { RunState } from "../../../core/state.js";
import type { Registered } from "../../../remote/types.js";

/** The event that says who should have had a routed request. Throws unless that is one of the router's members. */
export function correction(
  run: RunState,
  registered: readonly Registered[],
  member: string,
  { by, path }: { by: string; path?: string },
): Event {
  const task = [...run.tasks.values()].find(
    (one) => one.kind === "router" && one.path === (path ?? one.path),
  );
  if (task?.kind !== "router")
    throw new ConvokeError("not-found", `The run "${run.start.id}" has no routing decision there.`);
  const admitted = registered.filter(({ spec }) => spec.tags?.some((tag) => task.spec.admits?.includes(tag)));
  const members = [...task.spec.members, ...admitted.map(({ spec }) => spec.name)];
  if (members.includes(member)) return { type: "route.corrected", path: task.path, member, by };
  throw new ConvokeError(
    "bad-input",
    `"${task.spec.name}" has no member "${member}".${suggest(member, members)}`,
  );
}
