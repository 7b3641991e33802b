/** A chain is a run, the runs that its workers ask for, and so on down. */
import { digest } from "../core/digest.js";
import { ConvokeError } from "../core/errors.js";
import { canonical, type Json } from "../core/json.js";
import { lineage, type RunState, type Task, type ToolTask } from "../core/state.js";
import { MAX_DEPTH } from "./protocol.js";

type Chain = NonNullable<RunState["start"]["chain"]>;

export function chainOf({ start }: RunState): Chain {
  return start.chain ?? { id: digest(start.key), depth: 0, trail: [] };
}

/** A trail holds one of these for each piece of work that is waiting on the run. */
export function markOf(name: string, input: Json = null): string {
  return `${name}:${digest(canonical(input))}`;
}

/** Why the work must not begin, if it is already waiting further up. */
export function loopIn(trail: readonly string[], name: string, input: Json | undefined): string | undefined {
  const start = trail.indexOf(markOf(name, input));
  if (start < 0) return undefined;
  const circle = [...trail.slice(start).map((mark) => mark.split(":")[0]), name].join(" -> ");
  return `This is a loop: "${name}" is already doing the same work in this chain (${circle}).`;
}

/** The chain of a run that the task's worker asks for. Throws for a loop, and past the depth limit. */
export function chainBeneath(task: ToolTask, name: string, input: Json): Chain {
  const { id, depth, trail: earlier, above = [] } = chainOf(task.run);
  const own = lineage(task).filter(({ kind, spec }) => kind === spec.kind);
  const trail = [...earlier, ...own.reverse().map((one) => markOf(one.spec.name, one.input))];
  const loop = loopIn(trail, name, input);
  if (loop) throw new ConvokeError("conflict", loop);
  if (depth >= MAX_DEPTH) {
    throw new ConvokeError(
      "forbidden",
      `This work has been handed on ${MAX_DEPTH} times, which is the limit.`,
    );
  }
  return { id, depth: depth + 1, trail, above: [{ run: task.run.start.id, path: task.path }, ...above] };
}

/** A task's span in the chain's trace, which a remote agent's own spans go beneath. */
export function spanIdOf({ run, path }: Task): string {
  return digest(`span ${run.start.key} ${path}`).slice(0, 16);
}
