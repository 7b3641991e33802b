import { randomUUID } from "node:crypto";
import type { Held } from "../../store/leases.js";
import type { Services } from "../services.js";
import { Backlog } from "./backlog.js";
import { type Scheduler, SWEEP_BATCH, type Taker } from "./scheduler.js";

const RENEW_MS = 1000;
const LEASE_MS = 3000;

/** For processes that share a SQLite file: each renews its own leases, and takes what is due. */
export class EmbeddedScheduler implements Scheduler {
  readonly owner = randomUUID();
  readonly #backlog = new Backlog();
  /** Whether the store may hold more due runs than the backlog does. */
  #more = false;
  #renewedAt = 0;

  constructor(
    private readonly services: Services,
    private readonly taker: Taker,
  ) {}

  leaseUntil(): number {
    return this.services.clock.now() + LEASE_MS;
  }

  async keep(): Promise<Held[]> {
    const { store, clock } = this.services;
    if (this.taker.keys().length === 0) return [];
    if (clock.now() - this.#renewedAt >= RENEW_MS) {
      await store.leases.renew(this.owner, this.taker.keys, this.leaseUntil());
      this.#renewedAt = clock.now();
    }
    return store.leases.held(this.owner);
  }

  async recover(names: readonly string[], unfit: readonly string[], held: readonly Held[]): Promise<void> {
    const { store, clock } = this.services;
    const due = await store.leases.due(clock.now(), names, unfit, SWEEP_BATCH);
    this.#more = due.length >= SWEEP_BATCH || (due.length > 0 && !this.taker.hasRoom());
    this.#backlog.replace(due, held, clock.now());
    this.#backlog.fill(this.taker);
  }

  queued(): void {
    this.#more = true;
  }

  freed(): boolean {
    this.#backlog.fill(this.taker);
    return this.#more && this.#backlog.isEmpty;
  }
}
