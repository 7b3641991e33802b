import { mkdir, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { messageOf } from "../../core/errors.js";
import {
  type Baseline,
  baselineOf,
  caseFromRun,
  type EvaluateOptions,
  evaluate,
  junitOf,
} from "../../eval/index.js";
import { noProject } from "../../project/find.js";
import { loadProject } from "../../project/load.js";
import { open } from "../../runtime/app/open.js";
import { reportText, trialLine } from "../eval-report.js";
import { EXIT } from "../exit.js";
import type { Flags } from "../flags.js";
import { follow } from "../follow.js";
import { jsonText, print, printEither, say } from "../output.js";
import { continuing, located, reading } from "../session.js";
import { loadSuite } from "../suite-file.js";
import { valueFrom } from "../values.js";

interface EvalFlags extends Flags, Omit<EvaluateOptions, "baseline" | "onTrial"> {
  readonly baseline?: string;
  readonly save?: string;
  readonly junit?: string;
  readonly judge?: string;
}

export { evalSuite as eval, makeCase as case };

/** Its runs are kept in memory, so they never reach the project's inbox, figures or business keys. */
async function evalSuite(flags: EvalFlags, file: string): Promise<number> {
  const { only, half, limit, concurrency, repeats, model, replay, tolerance, judge, save, junit } = flags;
  const options = { only, half, limit, concurrency, repeats, model, replay, tolerance };
  const project = await loadProject(flags.config);
  const suite = await loadSuite(file);
  const baseline = flags.baseline === undefined ? undefined : await readBaseline(flags.baseline);
  const inMemory = { ...project.config, store: ":memory:", drive: "own", redis: undefined } as const;
  const app = await located(project, open(inMemory));
  const report = await evaluate(
    app,
    { ...suite, judge: judge ?? suite.judge },
    { ...options, baseline, onTrial: (ended) => say(trialLine(ended)) },
  ).finally(() => app.close());
  printEither(flags, report, () => reportText(report));
  // Saving a failed report as the baseline would hide the regression from the next run.
  const keepsBaseline = !report.ok && save && flags.baseline && resolve(save) === resolve(flags.baseline);
  if (keepsBaseline) say(`${save} is kept as it was. To accept the regression, save without --baseline.`);
  const written = [
    junit === undefined || (await write(junit, junitOf(report))),
    save === undefined || keepsBaseline || (await write(save, `${jsonText(baselineOf(report), 2)}\n`)),
  ];
  return report.ok && written.every(Boolean) ? EXIT.done : EXIT.failed;
}

/** One line, to be appended to a suite in JSON Lines. */
async function makeCase(flags: Flags, id: string): Promise<void> {
  print(jsonText(await reading(flags, ({ app }) => caseFromRun(app, id, { tenant: flags.tenant }))));
}

export async function fork(
  flags: Flags & { from: string; model?: string; input?: string; id?: string },
  id: string,
): Promise<number> {
  const { from, model, tenant } = flags;
  const input = await valueFrom(undefined, flags.input);
  return continuing(flags, "own", async (session) => {
    if (!session.drives) throw noProject();
    const run = await session.app.fork(id, { from, model, input, tenant, id: flags.id });
    say(`Run ${run.id}, forked from ${id}`);
    return follow(session, run);
  });
}

async function readBaseline(file: string): Promise<Baseline> {
  return baselineOf(await valueFrom(undefined, file, false), file);
}

async function write(file: string, text: string): Promise<boolean> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text);
    return true;
  } catch (error) {
    say(`${file} could not be written: ${messageOf(error)}`);
    return false;
  }
}
