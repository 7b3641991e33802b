import type { Catalog } from "../define/catalog.js";
import type { ModelGateway } from "../models/gateway.js";
import type { Store } from "../store/store.js";
import type { Accounts } from "../tools/accounts.js";
import type { Clock } from "./clock.js";
import type { Feed } from "./feed.js";

/** What the runtime works with. */
export interface Services {
  readonly store: Store;
  readonly catalog: Catalog;
  readonly models: ModelGateway;
  readonly accounts: Accounts;
  readonly feed: Feed;
  readonly clock: Clock;
}
