/** The user code that runs before any runnable begins, and before it ends. */

import { catchUp, needsCatchUp } from "../../conversation/catch-up.js";
import { needsMemory, recallMemory } from "../../conversation/memory/recall.js";
import { handleOf } from "../../core/attachments.js";
import type { Event } from "../../core/events.js";
import type { Json } from "../../core/json.js";
import { placeOf } from "../../core/kinds/graph/place.js";
import { isTry } from "../../core/kinds/review/tries.js";
import { assignerOf, isWeak, NO_RECORD } from "../../core/policy/records.js";
import type { Task } from "../../core/state.js";
import type { Runnable } from "../../define/runnable.js";
import { editOf, standIn } from "../../replay/rehearsal.js";
import { admitWithFiles, guardFraming } from "../guarded-text.js";
import { holds, inputAt } from "../kinds/graph/step-inputs.js";
import { assertPermitted } from "../kinds/tool/gates.js";
import { codeFor } from "../members.js";
import type { Services } from "../services.js";
import { admitted, contextOf } from "../user-code.js";
import { lookUp } from "./cache.js";
import { writeInstructions } from "./instructions.js";

/** The events that prepare a task of some kind, once its input has passed its schema and guard. `raw` is that input before them, if they ran now. */
type OwnPart = (prepared: Event, input: { runnable: Runnable; value: Json; raw?: Json }) => Promise<Event[]>;

export async function prepareTask(services: Services, task: Task, own?: OwnPart): Promise<readonly Event[]> {
  const { path } = task;
  if (needsCatchUp(task)) return catchUp(services, task);
  const context = contextOf(task);
  // A task that has an input already was given it by its parent, or by a person's edit.
  const place = task.input === undefined ? placeOf(task) : undefined;
  const leftOut: Event[] = [{ type: "task.skipped", path }];
  if (place && !(await holds(services, place, context))) return leftOut;
  const runnable = codeFor(services, task.spec);
  assertPermitted(services, task, runnable);
  const edited = editOf(task);
  const given =
    edited !== undefined
      ? edited
      : place
        ? await inputAt(services, task, place, context)
        : (task.input ?? null);
  if (given === undefined) return leftOut;
  // The root's input was admitted before the run began, so that what a guard removes is never stored.
  const isAdmitted = (!task.parent || isTry(task)) && task.decisions.length === 0 && edited === undefined;
  const { input: value, events: copies } = isAdmitted
    ? { input: given, events: [] }
    : await admitWithFiles(task, runnable, given);
  // A task that is given nothing but a file cannot go on if that is unread.
  for (const { name } of task.run.files.values()) if (value === handleOf(name)) context.file(name);
  const rehearsed = standIn(task, value);
  if (rehearsed) return rehearsed;
  if (needsMemory(task)) return [await recallMemory(services, task, runnable, value)];
  const { rewritten, views } = isAdmitted ? {} : await guardFraming(services, task, runnable, value);
  if (views) return views;
  const common: Event = { type: "task.prepared", path, value, rewritten };
  const [first = common, ...learned] =
    (await own?.(common, { runnable, value, raw: isAdmitted ? undefined : given })) ?? [];
  if (first.type !== "task.prepared") return [...copies, first, ...learned];
  const prepared = (await hasWeakRecord(services, task)) ? { ...first, weak: true as const } : first;
  const instructions = await writeInstructions(task, runnable);
  const before: Event[] =
    instructions === undefined
      ? copies
      : [...copies, { type: "instructions.written", path, value: instructions }];
  // A result that needs approval is never served without it.
  if (prepared.approval || !task.spec.cache || !mayUseCache(task)) return [...before, prepared, ...learned];
  const { cacheKey, event } = await lookUp(services, task, runnable, value, instructions);
  return [...before, { ...prepared, cacheKey }, ...learned, ...(event ? [event] : [])];
}

/** Checked only for a member that can write. If its record is weak, its writes need approval. */
async function hasWeakRecord({ store }: Pick<Services, "store">, task: Task): Promise<boolean> {
  const { tenant, requester, forgets } = task.run.start;
  const kind = task.spec.writes && !forgets ? assignerOf(task) : undefined;
  return (
    kind !== undefined &&
    isWeak((await store.records.of(tenant, kind, requester?.id)).get(task.spec.name) ?? NO_RECORD)
  );
}

/** A run that only plans, runs a given plan or is a rehearsal does not give the usual answer to its input. */
function mayUseCache({ parent, run: { start } }: Task): boolean {
  return !start.rehearsal && (parent !== undefined || !(start.planOnly || start.plan));
}

export async function finishTask(
  { catalog }: Pick<Services, "catalog">,
  task: Task,
  output = task.conclusion?.output,
): Promise<Event> {
  const runnable = catalog.get(task.spec.name);
  const value = await admitted(runnable, "output", output ?? null, contextOf(task));
  const summary = runnable.code.functions["guards.output"] ? undefined : task.conclusion?.summary;
  return { type: "task.done", path: task.path, value, summary };
}
