/**
 * The one way in which a run spends. A request is reserved against the run's own budgets, then those of the runs
 * that delegated it, and last its tenant's. All take them in that order, so none waits for another in a circle.
 */

import type { CallUsage, Quote } from "../../core/model.js";
import { fitAbove } from "../../core/policy/budget.js";
import type { Fit } from "../../core/policy/reservations.js";
import type { Task } from "../../core/state.js";
import type { Meter } from "../../models/caller.js";
import type { Reserve } from "../../models/embeddings.js";
import { sleep } from "../../time/clock.js";
import { failWith } from "../../tools/failures.js";
import type { Reservations } from "../drive/reservations.js";
import type { Services } from "../services.js";
import {
  type Accepts,
  type Correct,
  fits,
  holdDaily,
  POLL_MS,
  prepay,
  spentMessage,
} from "./daily-budget.js";
import { reserveAbove } from "./delegation.js";

/** One budget, or one run's. `take` says how a request fits, and reserves it if that is accepted. */
interface Budget {
  take(quote: Quote, accepts: Accepts): Promise<Fit>;
  readonly whenSpent: string;
}

/** Whether a run's requests need room in any budget but its own. */
export function hasOuterBudgets({ payer }: Pick<Services, "payer">, { run: { start } }: Task): boolean {
  return Boolean(start.metered || start.chain?.above || payer);
}

/** Pays for one request at a time. Whoever has one must put what `close` gives in the journal. */
export class Payment implements Meter {
  #id?: string;
  #isMarked: boolean;
  #correct?: Correct;
  #corrected?: Promise<unknown>;
  #quote: Quote;

  /** `reserved` is the id of a reservation that the run's journal has already. */
  constructor(
    private readonly services: Services,
    private readonly reservations: Reservations,
    private readonly task: Task,
    quote: Quote,
    reserved?: string,
  ) {
    this.#quote = quote;
    this.#id = reserved;
    this.#isMarked = task.run.reservations.get(reserved ?? "")?.unsent === false;
  }

  /** Waits for room in every budget, and gives the output cap that they allow. Throws if one is spent. */
  async reserve(signal: AbortSignal): Promise<number> {
    for (const { take, whenSpent } of this.#budgets()) {
      for (;;) {
        signal.throwIfAborted();
        const fit = await take(this.#quote, fits);
        if (fit === "spent") failWith("over-budget", whenSpent);
        if (fit !== "wait") {
          this.#quote = { ...this.#quote, maxOutputTokens: fit };
          break;
        }
        await sleep(this.services.clock, POLL_MS);
      }
    }
    return this.#quote.maxOutputTokens;
  }

  /** A resent request does not wait for budget, since it holds a model slot that others may be waiting for. */
  async maySend(): Promise<boolean> {
    await this.#corrected;
    const { maxOutputTokens } = this.#quote;
    const isWhole = (fit: Fit): fit is number => fit === maxOutputTokens;
    for (const { take } of this.#id === undefined ? this.#budgets() : [])
      if (!isWhole(await take(this.#quote, isWhole))) return false;
    const { path } = this.task;
    const id = this.#id ?? "";
    this.#isMarked ||= await this.reservations.enter((run) =>
      run.reservations.has(id) ? { type: "call.sent", path, id, maxOutputTokens } : undefined,
    );
    return this.#isMarked;
  }

  billed(usage?: CallUsage): void {
    const settles = this.#end(usage);
    if (settles !== undefined)
      this.reservations.settle({ type: "call.settled", path: this.task.path, settles, usage });
  }

  /** Ends the present request, and gives the id of the reservation that its usage settles. */
  async close(usage?: CallUsage): Promise<string | undefined> {
    const id = this.#end(usage);
    await this.#corrected;
    return id;
  }

  #end(usage?: CallUsage): string | undefined {
    const id = this.#id;
    if (this.#correct) this.#corrected = Promise.all([this.#corrected, this.#correct(usage)]);
    this.#id = this.#correct = undefined;
    this.#isMarked = false;
    return id;
  }

  #budgets(): Budget[] {
    const { services, task } = this;
    const { tenant, key, id: runId, metered, chain } = task.run.start;
    const own: Budget = {
      take: (quote, accepts) => this.#reserveInRun(quote, accepts),
      whenSpent: `The budget above "${task.spec.name}" has too little left.`,
    };
    const above = (chain?.above ?? []).map(
      (asker): Budget => ({
        take: (quote, accepts) => reserveAbove(services, task.run, asker, this.#id ?? "", quote, accepts),
        whenSpent: `The run "${asker.run}", which asked for this work, has too little left of its budget.`,
      }),
    );
    const daily: Budget = {
      take: async (quote, accepts) => {
        const { payer } = services;
        if (!payer) return holdDaily(services, { tenant, run: key, path: this.#id ?? "" }, quote, accepts);
        const paid = await prepay(payer, { tenant, runId, agent: task.spec.name }, quote, accepts);
        this.#correct = paid.correct;
        return paid.fit;
      },
      whenSpent: spentMessage(tenant),
    };
    return [
      ...(this.#id === undefined ? [own] : []),
      ...above,
      ...(metered || services.payer ? [daily] : []),
    ];
  }

  async #reserveInRun(quote: Quote, accepts: Accepts): Promise<Fit> {
    const { path } = this.task;
    let [fit, id]: [Fit, string] = ["spent", ""];
    const isStored = await this.reservations.enter((run) => {
      const task = run.tasks.get(path);
      fit = task && !task.end ? fitAbove(task, quote) : "spent";
      id = String(run.seq + 1);
      return accepts(fit)
        ? { type: "call.reserved", path, id, quote: { ...quote, maxOutputTokens: fit } }
        : undefined;
    });
    if (isStored) this.#id = id;
    return isStored || !accepts(fit) ? fit : "spent";
  }
}

/** For a task's requests to an embedding model. */
export function reserverFor(
  services: Services,
  reservations: Reservations,
  task: Task,
  signal: AbortSignal,
): Reserve {
  return async (quote) => {
    const payment = new Payment(services, reservations, task, quote);
    try {
      await payment.reserve(signal);
      if (!(await payment.maySend())) failWith("cancelled", "The run has stopped.");
    } catch (error) {
      payment.billed();
      throw error;
    }
    return async (usage) => payment.billed(usage);
  };
}
