import type { Services } from "../runtime/services.js";
import type { Remotes } from "./types.js";

export type RemoteServices = Pick<Services, "store" | "config" | "catalog" | "clock">;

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
