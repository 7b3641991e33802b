import { basename } from "node:path";
import { ConvokeError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { NAME } from "../../core/references.js";
import { Catalog } from "../../define/catalog.js";
import * as is from "../../define/options.js";
import type { Runnable } from "../../define/runnable.js";
import { MAX_ATTACHED_BYTES, tooLargeTogether } from "../../files/limits.js";
import type { FileInput } from "../../files/read.js";
import { loadProject, type Project } from "../../project/load.js";
import { readAttachedBytes, shortPath } from "../../project/text.js";
import type { StartOptions } from "../../runtime/app/start.js";
import { compact } from "../../views/asks.js";
import { Stop } from "../exit.js";
import type { Flags } from "../flags.js";
import { follow } from "../follow.js";
import { spending } from "../format.js";
import { printJson, say } from "../output.js";
import type { Session } from "../session.js";
import { driving, located, openProject } from "../session.js";
import { contextFrom, inputFor, planFrom } from "../values.js";

interface StartFlags extends Flags {
  readonly input?: string;
  readonly id?: string;
  readonly plan?: string;
  readonly tokens?: number;
  readonly usd?: number;
  readonly thread?: string;
  readonly requester?: string;
  readonly scopes?: string;
  readonly context?: string;
  readonly timeZone?: string;
  readonly file?: readonly string[];
  readonly encoding?: readonly string[];
}

interface Request {
  readonly project: Project;
  readonly name: string;
  readonly input: Json;
  readonly options: StartOptions;
}

export async function run(flags: StartFlags, ...args: (string | undefined)[]): Promise<number> {
  const { project, name, input, options } = await requestOf(flags, args);
  return driving(project, flags.store ?? project.config.store, flags, "all", async (session) => {
    const started = await located(project, session.app.start(name, input, options));
    const answers = await isReply(session, started.id, options);
    say(answers ? `That answers what the run ${started.id} asked.` : `Run ${started.id}`);
    return follow(session, started);
  });
}

/** Whether the message that has just been sent went to a question or a confirmation, and began no run. */
async function isReply({ app }: Session, run: string, { thread, tenant }: StartOptions): Promise<boolean> {
  if (thread === undefined) return false;
  const latest = await app.thread(thread, { tenant }).messages({ latest: true, limit: 20 });
  return latest.findLast((one) => one.from === "requester" && one.run === run)?.ask !== undefined;
}

/** The plan is JSON with or without --json, as `run --plan` takes it. */
export async function plan(flags: StartFlags, ...args: (string | undefined)[]): Promise<void> {
  const { project, name, input, options } = await requestOf(flags, args);
  const app = await openProject(project, { store: ":memory:", drive: "own" });
  const { output, error, asks, usage } = await located(project, app.plan(name, input, options));
  await app.close();
  if (error) throw new Stop(error.code, `"${name}" made no plan: ${error.message}`);
  if (!output) {
    const fix = asks.some(({ kind }) => kind === "budget") ? " Raise --tokens or --usd." : "";
    throw new Stop("no-plan", `"${name}" stopped before it had a plan, after ${spending(usage)}.${fix}`);
  }
  say(`Planned with ${spending(usage)}.`);
  printJson(output);
}

async function requestOf(flags: StartFlags, [first, second]: (string | undefined)[]): Promise<Request> {
  const { id, tenant, thread, tokens, usd, requester, scopes } = flags;
  if (scopes !== undefined && requester === undefined) {
    throw new ConvokeError("bad-usage", "--scopes are a requester's. Add --requester.");
  }
  if (flags.encoding && !flags.file) {
    throw new ConvokeError(
      "bad-usage",
      "--encoding is for attached files. Add --file, or save the input as UTF-8.",
    );
  }
  if ([flags.input, flags.plan, flags.context].filter((file) => file === "-").length > 1) {
    throw new ConvokeError("bad-usage", "Only one of --input, --plan and --context can read standard input.");
  }
  const project = await loadProject(flags.config);
  // A lone argument is the request only if it cannot be a name. Otherwise a mistyped name would start a run.
  const named = second !== undefined || (first !== undefined && NAME.test(first));
  const runnable = runnableIn(project, named ? first : undefined);
  const timeZone = timeZoneOf(flags, project);
  const options = {
    id,
    tenant,
    thread,
    // An absent limit must not hide the config's or the runnable's.
    limits: compact({ tokens, usd }),
    files: flags.file && (await filesAt(flags.file, flags.encoding)),
    requester:
      requester === undefined
        ? undefined
        : { id: requester, scopes: scopes?.match(/[^\s,]+/g) ?? [], timeZone },
    timeZone,
    context: flags.context === undefined ? undefined : await contextFrom(flags.context),
    plan: flags.plan === undefined ? undefined : await planFrom(flags.plan),
  };
  const input = await inputFor(runnable, named ? second : first, flags.input);
  return { project, name: runnable.name, input, options };
}

/** A requester is taken to be at this machine. A run for nobody has the config's zone, if that names one. */
function timeZoneOf({ timeZone, requester }: StartFlags, { config }: Project): string | undefined {
  if (timeZone !== undefined) {
    if (is.timeZone.test(timeZone)) return timeZone;
    throw new ConvokeError(
      "bad-usage",
      `--time-zone takes ${is.timeZone.expects}, and "${timeZone}" is not one.`,
    );
  }
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  // A TZ variable can hold a rule that has no name.
  return (requester === undefined && config.timeZone) || !is.timeZone.test(here) ? undefined : here;
}

/** One after another, so that reading stops at the limit. */
async function filesAt(paths: readonly string[], encodings: readonly string[] = []): Promise<FileInput[]> {
  const encodingOf = encodingsFor(paths, encodings);
  const files: FileInput[] = [];
  let size = 0;
  for (const path of paths) {
    const data = await readAttachedBytes(path);
    size += data.length;
    if (size > MAX_ATTACHED_BYTES) throw tooLargeTogether();
    files.push({ name: basename(path), data, encoding: encodingOf(path) });
  }
  return files;
}

/** Each is `NAME` for every file, or `FILE=NAME` for one, by its path or its name. */
function encodingsFor(
  paths: readonly string[],
  given: readonly string[],
): (path: string) => string | undefined {
  const byFile = new Map(given.map((one) => [one.replace(/=?[^=]*$/, ""), one.replace(/.*=/s, "")]));
  const known = ["", ...paths, ...paths.map((path) => basename(path))];
  const stray = [...byFile.keys()].find((file) => !known.includes(file));
  if (stray !== undefined)
    throw new ConvokeError("bad-usage", `--encoding names ${stray}, which no --file attaches.`);
  return (path) => byFile.get(path) ?? byFile.get(basename(path)) ?? byFile.get("");
}

function runnableIn({ file, config: { runs = [] }, locate }: Project, name?: string): Runnable {
  const [sole, ...others] = runs;
  if (!sole) throw new ConvokeError("bad-config", `${shortPath(file)}  There is nothing in its "runs".`);
  if (name === undefined && others.length > 0) {
    throw new ConvokeError("bad-usage", `Name what to run: ${runs.map((one) => one.name).join(", ")}.`);
  }
  const catalog = new Catalog();
  try {
    for (const runnable of runs) catalog.add(runnable);
  } catch (error) {
    throw locate(error);
  }
  return catalog.get(name ?? sole.name);
}
