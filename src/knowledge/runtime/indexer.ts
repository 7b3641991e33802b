/** Keeps a store's index of a folder in step with the folder. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { digest } from "../../core/digest.js";
import type { Payer } from "../../runtime/services.js";
import type { FileVersion } from "../../store/search/knowledge-files.js";
import { type Listed, listFolder, openFile, type Reading, readPassages, reasonOf } from "../folder.js";
import { type Folder, scopesOf, settingsFor } from "../settings.js";

/** Raise it when files are read or cut in another way, and every store indexes them again. */
const READER = 1;
/** A folder is looked at again after this many times as long as the last look took, or after a minute. */
const REST = 20;
const LONGEST_REST_MS = 60_000;

/** Files that need the same scopes share a collection, so those that a requester cannot see do not affect their results. */
export interface Shelf {
  readonly collection: string;
  readonly scopes: readonly string[];
  /** For each of its files that could not be read, why. */
  readonly troubles: string[];
}

export interface Indexed {
  readonly shelves: readonly Shelf[];
  /** It changes when any file does. */
  readonly version: string;
}

export class Indexer {
  /** Spares a file that has not changed from being opened. */
  #versions = new Map<string, { readonly stamp?: string; readonly version: string }>();
  #reported = new Set<string>();
  #last?: { readonly indexed: Indexed; readonly at: number; readonly rest: number };
  #looking?: Promise<Indexed>;

  /** `model` describes the embedding model, since the vectors of one are no use to another. */
  constructor(
    private readonly services: Payer,
    private readonly folder: Folder,
    private readonly model: unknown,
  ) {}

  /** After a rest, the next look begins and the last one still serves. After two, a search waits for the next. */
  async current(): Promise<Indexed> {
    const last = this.#last;
    const rests = last ? (performance.now() - last.at) / last.rest : Number.POSITIVE_INFINITY;
    if (last && rests < 1) return last.indexed;
    this.#looking ??= this.#refresh().finally(() => {
      this.#looking = undefined;
    });
    if (!last || rests >= 2) return this.#looking;
    // The next search then looks again, and fails if the fault is still there.
    this.#looking.catch(() => {
      this.#last = undefined;
    });
    return last.indexed;
  }

  async #refresh(): Promise<Indexed> {
    const { name } = this.folder;
    const files = this.services.store.knowledgeFiles;
    const began = performance.now();
    const listed = await listFolder(this.folder);
    const stored = await files.list(name);
    const rest = Math.min(REST * (performance.now() - began), LONGEST_REST_MS);

    const shelves = new Map<string, Shelf>();
    const versions = new Map<string, { stamp?: string; version: string }>();
    let whole = "";
    for (const [at, one] of listed.entries()) {
      if (at % 200 === 199) await nextTurn();
      const scopes = scopesOf(this.folder, one.file);
      const collection = `knowledge ${JSON.stringify([name, scopes])}`;
      const shelf = shelves.get(collection) ?? { collection, scopes, troubles: [] };
      const { version, stamp, trouble } = await this.#index(one, collection, stored.get(one.file));
      if (trouble) shelf.troubles.push(trouble);
      shelves.set(collection, shelf);
      versions.set(one.file, { stamp, version });
      whole = digest(whole + version);
    }
    for (const file of stored.keys()) if (!versions.has(file)) await files.replace(name, file);

    this.#report([...shelves.values()].flatMap(({ troubles }) => troubles));
    this.#versions = versions;
    const indexed = { shelves: [...shelves.values()], version: whole };
    this.#last = { indexed, at: performance.now(), rest };
    return indexed;
  }

  async #index(
    listed: Listed,
    collection: string,
    stored: Partial<Pick<FileVersion, "version" | "trouble">> = {},
  ): Promise<{ version: string; stamp?: string; trouble?: string }> {
    const { file, stamp } = listed;
    const known = this.#versions.get(file);
    if (stamp !== undefined && known?.stamp === stamp && known.version === stored.version)
      return { ...known, trouble: stored.trouble };
    const versionOf = (content: string): string =>
      digest(
        JSON.stringify([
          READER,
          file,
          content,
          collection,
          settingsFor(this.folder.encodings, file),
          this.model,
        ]),
      );
    const unread = (trouble: string) => ({ version: versionOf(trouble), passages: [], trouble });
    const read = async (): Promise<Reading & { version: string; stamp?: string }> => {
      if (listed.trouble) return unread(listed.trouble);
      const { data, digest: content } = await openFile(listed);
      const version = versionOf(content);
      if (version === stored.version) return { version, stamp, passages: [], trouble: stored.trouble };
      return { version, stamp, ...(await readPassages(this.folder, file, data)) };
    };
    const { passages, ...result } = await read().catch((error) =>
      unread(`${file} cannot be opened: ${reasonOf(error)}`),
    );
    if (result.version !== stored.version) {
      const entries = passages.map(({ source, subject, text }) => ({
        text: `${subject}\n${text}`,
        data: { source, text },
      }));
      await this.services.store.knowledgeFiles.replace(this.folder.name, file, {
        ...result,
        collection,
        passages: entries,
      });
    }
    return result;
  }

  #report(troubles: readonly string[]): void {
    const fresh = troubles.filter((trouble) => !this.#reported.has(trouble));
    this.#reported = new Set(troubles);
    if (fresh.length === 0) return;
    this.services.faults.report(`knowledge "${this.folder.name}" left out what it could not read`)(
      someOf(fresh, 20).join("\n"),
    );
  }
}

export function someOf(troubles: readonly string[], most: number): string[] {
  const more = troubles.length - most;
  return more > 0 ? [...troubles.slice(0, most), `And ${more} more.`] : [...troubles];
}
