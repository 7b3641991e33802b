import * as is from "../../define/options.js";
import type { Duration } from "../../define/runnable.js";
import { loadProject } from "../../project/load.js";
import { withoutPassword } from "../../store/sql/postgres-address.js";
import type { Flags } from "../flags.js";
import { jsonText, print, say } from "../output.js";
import { openProject, untilStopped } from "../session.js";

interface WorkerFlags extends Flags {
  readonly redis?: string;
  readonly maxRuns?: number;
  readonly grace: Duration;
}

export async function worker(flags: WorkerFlags): Promise<void> {
  is.checkOptions("worker", { grace: flags.grace }, { grace: is.duration });
  const project = await loadProject(flags.config);
  const { store = project.config.store, redis, maxRuns, grace } = flags;
  const stopped = untilStopped();
  const app = await openProject(project, { store, redis, maxRuns });
  const shown = withoutPassword(store);
  print(flags.json ? jsonText({ store: shown }) : `Driving the runs in ${shown}`);
  // An idle app on SQLite has nothing that keeps a process alive.
  const alive = setInterval(() => {}, 60_000);
  await stopped;
  say("Stopping once the calls in flight have landed. Unfinished runs go to other workers.");
  await app.close({ grace }).finally(() => clearInterval(alive));
}
