import type { Runnable } from "../define/runnable.js";
import { type App, servicesOf } from "../runtime/app/app.js";
import { openFor } from "../runtime/app/open.js";

/** An app with another's models, accounts and ledger, for a runnable whose name and records must stay apart from it. */
export function openOwnApp(app: App, runnable: Runnable): Promise<App> {
  const payer = servicesOf(app);
  return openFor(payer, {
    ...payer.config,
    runs: [runnable],
    store: ":memory:",
    drive: "own",
    redis: undefined,
  });
}
