import type { Catalog } from "../define/catalog.js";
import type { Config } from "../define/config.js";
import type { Faults } from "../define/faults.js";
import type { Store } from "../store/store.js";
import type { Clock } from "../time/clock.js";
import type { Remotes } from "./types.js";

export interface RemoteServices {
  readonly store: Store;
  readonly config: Config;
  readonly catalog: Catalog;
  readonly clock: Clock;
  readonly faults: Faults;
}

/** An app that has no remote agent never loads the code behind this. */
export function createRemotes(services: RemoteServices): Remotes {
  let loading: Promise<Remotes> | undefined;
  const loaded = (): Promise<Remotes> => {
    loading ??= import("./gateway.js").then(({ RemoteGateway }) => new RemoteGateway(services));
    return loading;
  };
  return {
    list: async (...args) => (await loaded()).list(...args),
    call: async (...args) => (await loaded()).call(...args),
    bid: async (...args) => (await loaded()).bid(...args),
    cancel: async (...args) => (await loaded()).cancel(...args),
    close: async () => (await loading)?.close(),
  };
}
