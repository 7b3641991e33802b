import { childOf, lineage, type Task, type ToolTask } from "./state.js";
import type { Layout } from "./steps.js";

/**
 * The path of a task that must end before this write begins. Writes that a model asked for keep the
 * order in which it listed them, unless both name their resource and the two differ.
 */
export function writeAhead(task: ToolTask): string | undefined {
  for (const branch of lineage(task)) {
    for (const { path, other } of writersBefore(branch)) {
      if (!other?.end && !(other && isApart(other, task))) return path;
      // That one named no resource, so it waited for all before it.
      if (other?.end && other.wrote && other.kind === "tool" && other.resource === undefined) break;
    }
  }
  return passerOf(task)?.path;
}

/** A later task's write to the same resource, which went ahead when the agent had asked only for others. */
function passerOf(task: ToolTask): Task | undefined {
  const { parent, resource, run } = task;
  if (resource === undefined || !parent?.wrote || parent.kind !== "agent" || parent.parent?.kind !== "plan")
    return undefined;
  const underWay = [...run.inFlight, ...[...run.agenda.lanes.values()].flatMap((lane) => [...lane])];
  return underWay.find(
    (other) => other !== task && other.kind === "tool" && other.spec.writes && other.resource === resource,
  );
}

/** An agent is judged by the writes that it has asked for, so that nobody waits while it words its reply. */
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

/** The siblings before it that can write, nearest first. A planned one may not exist yet. */
function* writersBefore(task: Task): Generator<{ path: string; other?: Task }> {
  const { parent, step } = task;
  if (parent?.kind === "plan") {
    const { order, rank } = parent.progress.layout;
    const ownChain = chainBefore(task.id, parent.progress.layout);
    for (let at = (rank.get(task.id) ?? 0) - 1; at >= 0; at--) {
      const earlier = order[at];
      if (!earlier || !task.run.spec.nodes[earlier.node]?.writes || ownChain.has(earlier.id)) continue;
      yield { path: `${parent.path}/${earlier.id}`, other: childOf(parent, earlier.id) };
    }
  } else if (parent?.kind === "agent" || (parent?.kind === "each" && parent.parent?.kind === "plan")) {
    // The items of a chain write in the order in which they become ready, so that a slow one holds up no other.
    const siblings = parent.kind === "each" && step?.follows ? parent.begun : parent.children;
    for (
      let at = (siblings === parent.children ? task.index : siblings.lastIndexOf(task)) - 1;
      at >= 0;
      at--
    ) {
      const other = siblings[at];
      if (!other || other.kind === "model") return;
      if (isWriteCall(other)) yield { path: other.path, other };
    }
  }
}

/** The earlier steps of a step's chain. An item has already waited for its own part in each. */
function chainBefore(id: string, { byId, chained }: Layout): Set<string> {
  const ids = new Set([id]);
  for (const one of ids) {
    const step = byId.get(one);
    for (const earlier of (step && chained.get(step)) ?? []) ids.add(earlier);
  }
  return ids;
}
