import type { Event } from "../../../core/events.js";
import { copy, type Json, toJson } from "../../../core/json.js";
import { itemsOf } from "../../../core/kinds/agent/batches.js";
import type { Shown } from "../../../core/model.js";
import { type ModelTask, outputOf, type Task } from "../../../core/state.js";
import { unviewed, wholeInInput } from "../../../prompts/results.js";
import type { Services } from "../../services.js";
import { contextOf, failureFrom, invoke } from "../../user-code.js";

/**
 * Takes the views of the results that a prompt would show. It is done here, and not when a tool returns, so that it
 * covers every way in which a result can arrive, and costs nothing for a result that no model sees.
 */
export async function takeViews(
  services: Pick<Services, "catalog" | "accounts">,
  call: ModelTask,
  manifest: readonly Shown[],
): Promise<Event[]> {
  const readers = call.role === "batch" ? itemsOf(call) : [call.owner];
  const results = manifest.filter(({ kind }) => kind !== "input");
  return viewsOf(services, call, results, readers.flatMap(wholeInInput));
}

/** The event in which `reader` takes the missing views of the tasks that these results came from, and of `more`. */
export async function viewsOf(
  services: Pick<Services, "catalog" | "accounts">,
  reader: Task,
  results: readonly Pick<Shown, "from">[],
  more: readonly Task[] = [],
): Promise<Event[]> {
  const shown = results.flatMap(({ from }) => from).flatMap((path) => reader.run.tasks.get(path) ?? []);
  const tasks = new Set([...shown, ...more].flatMap(unviewed));
  if (tasks.size === 0) return [];
  const views = await Promise.all(
    [...tasks].map(async (task) => [task.path, await takeView(services, task)]),
  );
  return [{ type: "views.taken", path: reader.path, value: Object.fromEntries(views) }];
}

/** A view that fails must neither show what it was there to leave out, nor put a finished write in doubt. */
export async function takeView(
  { catalog, accounts }: Pick<Services, "catalog" | "accounts">,
  task: Task,
): Promise<Json> {
  const { name } = task.spec;
  try {
    const view = await invoke(catalog.get(name), "view", copy(outputOf(task) ?? null), contextOf(task));
    return toJson(view, `The view of "${name}"`);
  } catch (error) {
    const why = accounts.redact(failureFrom(error, "code-error").message);
    return { note: `It succeeded, but its result cannot be shown: its view failed. ${why}` };
  }
}
