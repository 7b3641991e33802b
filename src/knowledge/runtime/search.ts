/** What a `knowledge()` tool does when it is called. */
import type { Json } from "../../core/json.js";
import { lackingScopes } from "../../core/policy/permissions.js";
import type { ToolTask } from "../../core/state.js";
import { untilAborted } from "../../core/until-aborted.js";
import type { KnowledgeQuery, KnowledgeResult } from "../../define/knowledge.js";
import type { Attempt } from "../../runtime/drive/attempt.js";
import { describeModel } from "../../runtime/drive/cache-version.js";
import type { Reservations } from "../../runtime/drive/reservations.js";
import type { Services } from "../../runtime/services.js";
import type { Collection, Found } from "../../search/types.js";
import { sharedCollection } from "../../store/search/knowledge-files.js";
import type { Store } from "../../store/store.js";
import type { Passage } from "../passages.js";
import { type Folder, scopesOf } from "../settings.js";
import { ByMeaning, RIVALS } from "./by-meaning.js";
import { Indexer, someOf } from "./indexer.js";

const DEFAULT_LIMIT = 5;

/** What a process holds of one source in one store. */
interface Source {
  readonly indexer: Indexer;
  readonly byMeaning?: ByMeaning;
}

const sources = new WeakMap<Store, WeakMap<Folder, Source>>();

/**
 * Waits until the index is up to date, which the tool's timeout does not count, and gives the search itself.
 * Indexing serves later runs too, so it goes on if this one is cancelled.
 */
export async function readySearch(
  services: Services,
  reservations: Reservations,
  task: ToolTask,
  attempt: Attempt,
  folder: Folder,
): Promise<() => Promise<KnowledgeResult>> {
  const { store, indexer, byMeaning } = sourceOf(services, folder, task.spec.knowledge?.embeddings);
  const signal = attempt.signal();
  const indexed = await untilAborted(signal, () => indexer.current());
  const { requester, rehearsal } = task.run.start;
  const maySee = (scopes: readonly string[]): boolean => lackingScopes({ scopes }, requester).length === 0;
  const shelves = indexed.shelves.filter(({ scopes }) => maySee(scopes));
  const collections = shelves.map(({ collection }) => sharedCollection(collection));
  const { query, limit = DEFAULT_LIMIT } = task.input as KnowledgeQuery & Json;

  return async () => {
    const asker = { services, reservations, task, signal };
    const gains = rehearsal?.offline ? undefined : await byMeaning?.gains(asker, indexed, collections, query);
    const found = await store.search.find(collections, query, { limit: Math.max(limit, gains ? RIVALS : 0) });
    const ranked = gains ? await withGains(store, collections, found, gains) : found;
    // During a deploy, a process with older settings may have put a restricted file in an open collection.
    const allowed = ranked.filter(({ part = "" }) => maySee(scopesOf(folder, part)));
    const passages = allowed.slice(0, limit).map(({ data }) => data as Passage);
    const unread = someOf(
      shelves.flatMap(({ troubles }) => troubles),
      3,
    );
    return unread.length > 0 ? { passages, unread } : { passages };
  };
}

/** It changes when any of the folder's files does. It waits for the index, as a search would. */
export async function folderVersion(
  services: Services,
  folder: Folder,
  embeddings?: string,
): Promise<string> {
  return (await sourceOf(services, folder, embeddings).indexer.current()).version;
}

function sourceOf(services: Services, folder: Folder, embeddings?: string): Source & { store: Store } {
  // An evaluation's own store is thrown away, and each trial would index the folder again.
  const home = services.payer ?? services;
  const known = sources.get(home.store) ?? new WeakMap<Folder, Source>();
  const model = embeddings && describeModel(services.config.embeddings?.[embeddings] ?? embeddings);
  const source = known.get(folder) ?? {
    indexer: new Indexer(home, folder, model),
    byMeaning: embeddings === undefined ? undefined : new ByMeaning(home, folder.name, embeddings),
  };
  sources.set(home.store, known.set(folder, source));
  return { ...source, store: home.store };
}

async function withGains(
  { search }: Store,
  collections: readonly Collection[],
  found: readonly Found[],
  gains: ReadonlyMap<string, number>,
): Promise<Found[]> {
  const others = [...gains.keys()].filter((key) => !found.some((one) => one.key === key));
  const near = await Promise.all(collections.map((collection) => search.get(collection, others)));
  return [...found, ...near.flat().map((entry) => ({ ...entry, score: 0 }))]
    .map((one) => ({ ...one, score: one.score + (gains.get(one.key) ?? 0) }))
    .sort((a, b) => b.score - a.score || (a.key < b.key ? -1 : 1));
}
