import type { Catalog } from "../define/catalog.js";
import type { Config } from "../define/config.js";
import type { Faults } from "../define/faults.js";
import type { ModelGateway } from "../models/gateway.js";
import type { Remotes } from "../remote/types.js";
import type { Store } from "../store/store.js";
import type { Clock } from "../time/clock.js";
import type { Accounts } from "../tools/accounts.js";
import type { Scheduler, Taker } from "./dispatch/scheduler.js";
import type { Driven } from "./dispatch/worker.js";
import type { Feed } from "./feed.js";

/** What the runtime works with. */
export interface Services {
  readonly store: Store;
  readonly config: Config;
  readonly catalog: Catalog;
  readonly models: ModelGateway;
  readonly accounts: Accounts;
  readonly remotes: Remotes;
  readonly feed: Feed;
  readonly clock: Clock;
  readonly faults: Faults;
  /** For an app whose own store is thrown away, as in an evaluation: the app whose ledger and budgets it spends from. */
  readonly payer?: Payer;
  /** In a cluster. Without it, the embedded one is used. */
  readonly scheduler?: (services: Services, taker: Taker) => Scheduler;
}

export type Payer = Pick<Services, "store" | "config" | "clock" | "faults">;

/** What a run's handle needs of its app. */
export interface Host {
  readonly services: Services;
  /** Has the run driven if it is due and this process can. Throws once the app is closing. */
  attend(key: string, changed?: boolean): Promise<Driven | undefined>;
  assertOpen(): void;
}
