import { existsSync } from "node:fs";
import { constants, userInfo } from "node:os";
import { ConvokeError } from "../core/errors.js";
import { findConfig, noProject } from "../project/find.js";
import { isFileStore, loadProject, type Project, storeOf } from "../project/load.js";
import type { App, Drive } from "../runtime/app/app.js";
import { DEFAULT_STORE, type OpenOptions, open } from "../runtime/app/open.js";
import type { Run } from "../runtime/app/run.js";
import { compact } from "../views/asks.js";
import { Stop } from "./exit.js";
import type { DeciderFlags, Flags } from "./flags.js";
import { commandLine } from "./hints.js";
import { say } from "./output.js";

/** An open app, for the length of one command. */
export interface Session {
  readonly app: App;
  readonly flags: Flags;
  /** Whether this process has the code to continue runs. */
  readonly drives: boolean;
  /** Aborts when the process has been told to stop. */
  readonly stopping: AbortSignal;
  /** The run being followed, for saying how to resume it. */
  following?: string;
}

type Work<Result> = (session: Session) => Promise<Result>;

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** npm and npx pass on the signal that the terminal has also sent us, so one Ctrl-C can arrive twice. */
const ECHO_MS = 300;

/** For a command that needs none of the project's code. It never creates a store. */
export async function reading<Result>(flags: Flags, work: Work<Result>): Promise<Result> {
  const store = existing(flags.store ?? (await defaultStore(flags)), flags);
  return using(await open({ store, drive: "none" }), flags, false, work);
}

/** For a command that acts on one stored run, and needs none of the project's code. */
export function readingRun<Result>(
  flags: Flags,
  id: string,
  work: (run: Run) => Promise<Result>,
): Promise<Result> {
  return reading(flags, async ({ app }) => work(await app.run(id, { tenant: flags.tenant })));
}

/** For a command that continues stored runs. With a store and no project, it only records. */
export async function continuing<Result>(flags: Flags, drive: Drive, work: Work<Result>): Promise<Result> {
  const file = findConfig(flags.config);
  if (!file) return reading(flags, work);
  const project = await loadProject(file);
  return driving(project, existing(flags.store ?? project.config.store, flags), flags, drive, work);
}

export async function driving<Result>(
  project: Project,
  store: string,
  flags: Flags,
  drive: Drive,
  work: Work<Result>,
): Promise<Result> {
  const app = await openProject(project, { store, drive });
  return using(app, flags, drive !== "none", work);
}

/** The project's app. An option that was given takes the place of the config's. */
export function openProject(project: Project, given: OpenOptions): Promise<App> {
  return located(project, open({ ...project.config, ...compact(given) }));
}

/** Runs a library call, and adds the file and line to any config error that it throws. */
export function located<Result>(project: Project, call: Promise<Result>): Promise<Result> {
  return call.catch((error) => Promise.reject(project.locate(error)));
}

/** A store that was named must be there. The project's own may not have been made yet, and is then empty. */
export function existing(store: string, flags: Flags): string {
  if (!isFileStore(store) || existsSync(store)) return store;
  if (flags.store === undefined) return ":memory:";
  throw new ConvokeError("not-found", `There is no store at ${store}. Check --store.`);
}

export function deciderOf({ by, tenant }: DeciderFlags): { by: string; tenant?: string } {
  try {
    return { by: by ?? userInfo().username, tenant };
  } catch {
    // A container may run under a user id that has no name.
    return { by: `uid ${process.getuid?.()}`, tenant };
  }
}

export async function defaultStore(flags: Flags): Promise<string> {
  const file = findConfig(flags.config);
  if (file) return storeOf(file);
  if (existsSync(DEFAULT_STORE)) return DEFAULT_STORE;
  throw noProject();
}

async function using<Result>(app: App, flags: Flags, drives: boolean, work: Work<Result>): Promise<Result> {
  const stop = new AbortController();
  const session: Session = { app, flags, drives, stopping: stop.signal };
  const interrupted = new Promise<never>((_, reject) => {
    if (drives) onInterrupt(session, stop, reject);
  });
  try {
    return await Promise.race([work(session), interrupted]);
  } finally {
    await app.close();
  }
}

/** The first signal ends the command, whose app then drains. The second ends the process. */
function onInterrupt(session: Session, stop: AbortController, end: (reason: Stop) => void): void {
  let firstAt: number | undefined;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      const exitCode = 128 + constants.signals[signal];
      const { flags, following } = session;
      const stopped = `Stopped. To continue: ${commandLine(flags, "resume", following ? [following] : [])}`;
      if (firstAt === undefined) {
        firstAt = performance.now();
        stop.abort();
        say("\nStopping once the calls in flight have landed. Press Ctrl-C again to quit at once.");
        end(new Stop("interrupted", stopped, exitCode));
      } else if (performance.now() - firstAt > ECHO_MS) {
        say(stopped);
        process.exit(exitCode);
      }
    });
  }
}

/** Further signals change nothing: stopping takes a bounded time, and npx delivers each Ctrl-C twice. */
export function untilStopped(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) process.on(signal, resolve);
  });
}
