import type { Runnable } from "../define/runnable.js";
import { type App, servicesOf } from "../runtime/app.js";
import { open } from "../runtime/open.js";

/** An app with another's models and accounts, for a runnable whose name and records must stay apart from it. */
export function openOwnApp(app: App, runnable: Runnable): Promise<App> {
  const { config } = servicesOf(app);
  return open({ ...config, runs: [runnable], store: ":memory:", drive: "own", redis: undefined });
}
