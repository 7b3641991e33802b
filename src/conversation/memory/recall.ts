/** What a run reads of its requester's memory, and when it may. */

import type { Event } from "../../core/events.js";
import { type Json, textOf } from "../../core/json.js";
import { memoryKeyOf } from "../../core/recording.js";
import type { RunState, Task } from "../../core/state.js";
import { type Recalled, recalledFor, recalledTexts, withRecalledTexts } from "../../core/thread/memory.js";
import type { Runnable } from "../../define/runnable.js";
import { emptyIfRefused, textGuardOf } from "../../runtime/guarded-text.js";
import type { Services } from "../../runtime/services.js";
import { contextOf } from "../../runtime/user-code.js";
import type { Person } from "../../store/threads/facts.js";
import { iso } from "../../views/asks.js";
import { guardedFor } from "../search.js";
import { searchSaid } from "./memory.js";

const MATCHES = 3;
const FOUND = 5;
/** The run's own thread matches best and is shown anyway, so this many are looked through for others. */
const SEARCHED = 30;

export const CLOSED = "Memory cannot be used in this conversation.";

/**
 * Whose memory a run may use. Nobody's where someone else would read the answer: in a thread that others read, or in a
 * run whose request and answer are a remote agent's.
 */
export async function personOf({ store }: Services, { start }: RunState): Promise<Person | undefined> {
  const { tenant, requester, thread, chain, memory } = start;
  if (!requester || chain || memory === false) return undefined;
  const person = { tenant, requester: requester.id };
  return thread !== undefined && (await store.facts.isReadByOthers(person, thread)) ? undefined : person;
}

export function needsMemory(task: Task): boolean {
  const { spec, rules, memory } = task;
  return Boolean(spec.memory && rules.delegates) && memory === undefined && !recalledFor(task);
}

export async function recallMemory(
  services: Services,
  task: Task,
  runnable: Runnable,
  input: Json,
): Promise<Event> {
  return { type: "memory.recalled", path: task.path, value: await recalled(services, task, runnable, input) };
}

async function recalled(
  services: Services,
  task: Task,
  runnable: Runnable,
  input: Json,
): Promise<Recalled | null> {
  const { run, path, spec, parent } = task;
  const { rehearsal, thread } = run.start;
  const recorded = rehearsal?.recording?.[memoryKeyOf(path)];
  if (recorded?.name === spec.name) return recorded.memory ?? null;
  const person = rehearsal?.offline ? undefined : await personOf(services, run);
  if (!person) return null;
  const facts = await services.store.facts.list(person);
  const found = await searchSaid(services, person, textOf(input ?? ""), SEARCHED);
  const said = found.filter((one) => one.thread !== thread && !facts.some(({ text }) => text === one.text));
  const raw = { facts: facts.map((fact) => ({ ...fact, at: iso(fact.at) })), said: said.slice(0, MATCHES) };

  // The task has no input yet, from which `guardedFor` would learn the shape that its own guard expects.
  const own = textGuardOf(runnable, input, contextOf(task));
  const guarded = new Map<string, string>();
  for (const text of new Set(recalledTexts(raw))) {
    const passed = parent ? await guardedFor(services, parent, text) : text;
    guarded.set(text, own && passed ? await own(passed).catch(emptyIfRefused) : passed);
  }
  return withRecalledTexts(raw, (text) => guarded.get(text) ?? "");
}

/** The tool `search_memory`. It asks again whose memory it may use, since a thread can be shared while a run waits. */
export async function searchMemory(services: Services, task: Task, query: string): Promise<Json> {
  const person = await personOf(services, task.run);
  if (!person) return CLOSED;
  const found = await searchSaid(services, person, query, FOUND + 1);
  const others = found.filter(({ text }) => text !== task.run.root?.input).slice(0, FOUND);
  const guarded = others.map(async ({ text, at }) => ({ text: await guardedFor(services, task, text), at }));
  return (await Promise.all(guarded)).filter(({ text }) => text);
}
