/** An embedding model's part in a search. Whatever goes wrong with it, the search goes on by words. */
import type { ToolTask } from "../../core/state.js";
import { embedderFor } from "../../define/embedders.js";
import type { Embedder } from "../../models/embeddings.js";
import { inSlices } from "../../routing/slices.js";
import type { Reservations } from "../../runtime/drive/reservations.js";
import type { Payer, Services } from "../../runtime/services.js";
import { tenantReserver } from "../../runtime/spending/daily-budget.js";
import { reserverFor } from "../../runtime/spending/payment.js";
import type { Collection } from "../../search/types.js";
import { gainsOf, packVector, unpackVector } from "../../search/vectors.js";
import { within } from "../../time/clock.js";
import { declaredBy } from "../../tools/failures.js";
import type { Indexed } from "./indexer.js";
import { loadMeanings, type Meanings, scriptOf } from "./meanings.js";

/** How many passages words and meaning each put forward. */
export const RIVALS = 40;
/** How long a search waits for the model, and for how long searches go without it after it has failed. */
const PATIENCE_MS = 5000;
const PAUSE_MS = 30_000;

/** The search that is asking, whose run pays for its query. */
interface Asker {
  readonly services: Services;
  readonly reservations: Reservations;
  readonly task: ToolTask;
  readonly signal: AbortSignal;
}

export class ByMeaning {
  #latest?: {
    readonly version: string;
    readonly since: number;
    readonly loading: Promise<Meanings | undefined>;
  };
  #pausedUntil = 0;

  constructor(
    private readonly home: Payer,
    private readonly source: string,
    private readonly model: string,
  ) {}

  /** What each passage near the query adds to its score, by key. Nothing where the model cannot help just now. */
  async gains(
    { services, reservations, task, signal }: Asker,
    indexed: Indexed,
    collections: readonly Collection[],
    query: string,
  ): Promise<Map<string, number> | undefined> {
    if (this.home.clock.now() < this.#pausedUntil || query.trim() === "") return undefined;
    const stopped = AbortSignal.any([signal, reservations.signal]);
    try {
      const embed = await embedderFor(services.config, this.model);
      const meanings = await this.#meanings(indexed, embed, task.run.start.tenant);
      if (!meanings || meanings.unfit.includes(scriptOf(query))) return undefined;
      const inTime = AbortSignal.any([stopped, AbortSignal.timeout(PATIENCE_MS)]);
      const reserve = reserverFor(services, reservations, task, inTime);
      const [numbers = []] = await embed([query.slice(0, 1000)], inTime, reserve);
      return await inSlices(
        gainsOf(unpackVector(packVector(numbers)), vectorsIn(meanings, collections), RIVALS),
      );
    } catch (error) {
      // A run that was stopped, or has spent its budget, is no reason for others to go without the model.
      return stopped.aborted || declaredBy(error) ? undefined : this.#failed(error);
    }
  }

  /** Nothing while the passages' vectors are still being made. They serve all later runs, so a tenant pays, and no run. */
  #meanings(indexed: Indexed, embed: Embedder, tenant: string): Promise<Meanings | undefined> {
    const { clock, store, faults } = this.home;
    const load = async (before: unknown): Promise<Meanings> => {
      // One after another, so that no passage is paid for twice.
      await before;
      const reserve = tenantReserver(this.home, {
        tenant,
        runId: `${this.source} passages`,
        agent: this.source,
      });
      const meanings = await loadMeanings(store, indexed, (texts) => embed(texts, undefined, reserve));
      for (const script of meanings.unfit) {
        const what = `knowledge "${this.source}" searches ${script} text without "${this.model}"`;
        faults.report(what)(
          "The model cannot tell those passages apart. Name one that knows their language.",
        );
      }
      return meanings;
    };
    if (this.#latest?.version !== indexed.version) {
      const loading: Promise<Meanings | undefined> = load(this.#latest?.loading).catch((error) => {
        if (this.#latest?.loading === loading) this.#latest = undefined;
        return this.#failed(error);
      });
      this.#latest = { version: indexed.version, since: clock.now(), loading };
    }
    const { since, loading } = this.#latest;
    return within(clock, Math.max(1, since + PATIENCE_MS - clock.now()), loading, () => undefined);
  }

  #failed(error: unknown): undefined {
    this.#pausedUntil = this.home.clock.now() + PAUSE_MS;
    return this.home.faults.report(`knowledge "${this.source}" is searched without "${this.model}"`)(error);
  }
}

function* vectorsIn({ vectors }: Meanings, collections: readonly Collection[]) {
  for (const { name } of collections) yield* vectors.get(name) ?? [];
}
