import { lineage, type Task, type ToolTask } from "../../state.js";

/** The task that must end before this write begins. A model's writes keep its order, unless their resources differ. */
export function writeAhead(task: ToolTask): string | undefined {
  for (const branch of lineage(task)) {
    for (const { path, other } of branch.parent?.rules.children?.writersBefore?.(branch.parent, branch) ??
      []) {
      if (!other?.end && !(other && isApart(other, task))) return path;
      // That write named no resource, so it has already waited for every earlier one.
      if (other?.end && other.wrote && other.kind === "tool" && other.resource === undefined) break;
    }
  }
  return passerOf(task)?.path;
}

/** A later task's write to the same resource, which overtook this one before the agent had asked for it. */
function passerOf(task: ToolTask): Task | undefined {
  const { parent, resource, run } = task;
  if (resource === undefined || !parent?.wrote || parent.kind !== "agent" || parent.parent?.kind !== "plan")
    return undefined;
  const underWay = [...run.inFlight, ...[...run.agenda.lanes.values()].flatMap((lane) => [...lane])];
  return underWay.find(
    (other) => other !== task && other.kind === "tool" && other.spec.writes && other.resource === resource,
  );
}

/** For an agent, only the writes that it has asked for count, so that others need not wait for its reply. */
function isApart(other: Task, write: ToolTask): boolean {
  if (other.kind === "tool")
    return other.resource !== undefined && write.resource !== undefined && other.resource !== write.resource;
  const asked = other.kind === "agent" ? other.children.filter(isWriteCall) : [];
  return asked.length > 0 && asked.every((call) => isApart(call, write));
}

/** Whether a child of an agent is a call that can write. Its other children have the agent's own spec. */
export function isWriteCall({ kind, spec }: Task): boolean {
  return kind !== "model" && kind !== "question" && kind !== "builtin" && spec.writes;
}

/** The calls that can write among the siblings before this position, nearest first, back to the last model call. */
export function* writersAmong(
  siblings: readonly Task[],
  position: number,
): Generator<{ path: string; other: Task }> {
  for (let at = position - 1; at >= 0; at--) {
    const other = siblings[at];
    if (!other || other.kind === "model") return;
    if (isWriteCall(other)) yield { path: other.path, other };
  }
}
