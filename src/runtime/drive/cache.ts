import { remembered } from "../../core/collections/maps.js";
import { digest } from "../../core/digest.js";
import type { Event } from "../../core/events.js";
import { canonical, type Json } from "../../core/json.js";
import { plansAbove } from "../../core/kinds/graph/place.js";
import { isTry } from "../../core/kinds/review/tries.js";
import { CAPS } from "../../core/policy/trust.js";
import { delegatorOf, isAttempted, lineage, type RunState, type Task } from "../../core/state.js";
import { hasEarlier } from "../../core/thread/earlier.js";
import { earlierHeardBy } from "../../core/thread/listening.js";
import { recalledFor } from "../../core/thread/memory.js";
import type { Words } from "../../core/words/say.js";
import { reachableFrom } from "../../define/catalog.js";
import type { Runnable } from "../../define/runnable.js";
import { partsOfBrief } from "../../prompts/brief.js";
import type { Services } from "../services.js";
import { versionOf } from "./cache-version.js";

export interface Lookup {
  readonly cacheKey?: string;
  /** `task.done` for a fresh entry, and `task.covered` for a stale one. */
  readonly event?: Event;
}

export async function lookUp(
  services: Services,
  task: Task,
  runnable: Runnable,
  input: Json,
  instructions: string | undefined,
): Promise<Lookup> {
  const { store, clock } = services;
  const { cache } = task.spec;
  if (!cache || !runnable.spec.cache || isTry(task) || mayRemember(task, runnable)) return {};
  const { tenant, requester } = task.run.start;
  // Tools know who is asking, so each requester has their own entries unless the cache is `shared`.
  const audience = requester ? [cache.shared ? "" : requester.id, (requester.scopes ?? []).toSorted()] : null;
  const told =
    task.spec.kind === "tool"
      ? []
      : partsOfBrief(task, input).map((part) => ("words" in part ? part.words : part.text));
  const version = await versionOf(services, runnable, tenant);
  const documents = await documentsOf(services, runnable);
  // A tool may see more under one agent's account than under another's.
  const account = (task.rules.delegates ? task : delegatorOf(task))?.spec.account ?? null;
  const asked = [
    input,
    told,
    ...threadFor(task),
    ...documents,
    filesOf(task.run),
    task.run.start.context ?? null,
    instructions ?? null,
  ];
  const cacheKey = digest(canonical([version, audience, instructedFor(task, runnable), account, ...asked]));
  const entry = isBeingRedone(task) ? undefined : await store.cache.get(tenant, cacheKey);
  const age = entry ? clock.now() - entry.at : Number.POSITIVE_INFINITY;
  if (!entry || age >= cache.forMs + cache.staleMs) return { cacheKey };
  const { path } = task;
  if (age < cache.forMs) return { event: { ...entry.report, type: "task.done", path, cached: "fresh" } };
  const confidence = Math.min(entry.report.confidence ?? 1, CAPS.stale);
  const doubt: Words = { code: "stale", at: new Date(entry.at).toISOString() };
  return {
    cacheKey,
    event: { ...entry.report, type: "task.covered", path, cached: "stale", confidence, doubt },
  };
}

/** The versions of the folders that it can search. One that cannot be listed has none, and its search says why. */
function documentsOf(services: Services, runnable: Runnable): Promise<Json[]> {
  const versions = reachableFrom(runnable).flatMap(({ spec, code: { folder } }) =>
    folder && spec.kind === "tool"
      ? import("../../knowledge/runtime/search.js")
          .then(({ folderVersion }) => folderVersion(services, folder, spec.knowledge?.embeddings))
          .catch(() => null)
      : [],
  );
  return Promise.all(versions);
}

/** A result that drew on memory could reach another person, or outlive what they have deleted. */
function mayRemember(task: Task, runnable: Runnable): boolean {
  if (!task.run.start.requester || task.spec.kind === "tool") return false;
  return recalledFor(task) !== undefined || reachableFrom(runnable).some(({ spec }) => spec.memory);
}

/** The instructions of its parts are not written yet. If a function writes any, they may differ by requester. */
function instructedFor({ run: { start } }: Task, runnable: Runnable): Json {
  const varies = reachableFrom(runnable).some(
    (part) => part !== runnable && part.code.functions.instructions,
  );
  return varies ? [start.requester?.id ?? null, start.requester?.timeZone ?? null] : null;
}

function threadFor(task: Task): Json[] {
  const earlier = hasEarlier(task.run) && !isAttempted(task) && earlierHeardBy(task);
  return earlier ? [{ ...earlier, message: 0 }] : [];
}

const attached = new WeakMap<RunState, string>();

/** A handle is only a name, and code can read any of the run's files. */
function filesOf(run: RunState): string {
  return remembered(attached, run, () => digest(JSON.stringify([...run.files.values()])));
}

/** The cache would only give back the result that is in doubt. */
function isBeingRedone(task: Task): boolean {
  const isAgain = (above: Task): boolean => Boolean(above.redo) || (isTry(above) && above.index > 0);
  return lineage(task).some(isAgain) || plansAbove(task).some(({ redoes }) => redoes);
}
