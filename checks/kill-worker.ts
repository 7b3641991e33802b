import type { Config } from "convoke";
import { callService } from "../test/crash/service.js";
import { chainTeam } from "./retail.js";

/** The project of the processes that kill.check.ts kills. Their shop is in another process. */
export function configOf({ shop: url }): Config {
  const shop = new Proxy({}, { get: (_, method: string) => callService.bind(null, url, method) });
  return { runs: [chainTeam(shop)] };
}
