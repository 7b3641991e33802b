import { reachableFrom } from "../../define/catalog.js";
import { checkRunnable } from "../../define/config.js";
import * as is from "../../define/options.js";
import type { Runnable } from "../../define/runnable.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import { verifyGrants } from "../kinds/tool/grants.js";
import type { Services } from "../services.js";
import type { StartOptions } from "./start.js";

/** Gives what a start names, and throws unless it can run. */
export type Ready = (target: Runnable | string, options: StartOptions) => Promise<Runnable>;

/** A runnable need not be in the config's `runs`, but then no other process can continue its runs. */
export function readier({ catalog, config, models, accounts }: Services, dispatcher: Dispatcher): Ready {
  const checked = new WeakSet<Runnable>();
  return async (target, { plan, rehearsal }) => {
    if (typeof target !== "string")
      is.checkOptions("start", { runnable: target }, { runnable: is.required(is.runnable) });
    const runnable = typeof target === "string" ? catalog.get(target) : target;
    if (rehearsal?.model !== undefined) models.check(rehearsal.model);
    if (checked.has(runnable)) return runnable;
    // These call none of the runnable's own models, so they need none of their keys.
    const callsOwn = !rehearsal?.offline && rehearsal?.model === undefined;
    const gateway = callsOwn ? models : { ...models, check() {} };
    checkRunnable(runnable, gateway, config.cheapModel, plan !== undefined);
    if (catalog.find(runnable.name) !== runnable) {
      await verifyGrants([...new Set([...catalog.all(), ...reachableFrom(runnable)])], accounts);
      catalog.add(runnable);
      dispatcher.reconsider();
    }
    if (callsOwn && !runnable.code.faults) checked.add(runnable);
    return runnable;
  };
}
