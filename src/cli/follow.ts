import { ConvokeError } from "../core/errors.js";
import type { Run } from "../runtime/app/run.js";
import type { Outcome } from "../views/types.js";
import { exitCodeOf, Stop } from "./exit.js";
import { languageOf } from "./flags.js";
import { commandLine } from "./hints.js";
import { printJson, say } from "./output.js";
import { hasScreen, plainProgress } from "./progress.js";
import { reportOutcome } from "./report.js";
import type { Session } from "./session.js";

/** Shows a run until it cannot move, prints its outcome and gives the exit code. */
export async function follow(session: Session, run: Run): Promise<number> {
  const { flags } = session;
  session.following = run.id;
  const outcome = session.drives ? await settle(session, run) : await standing(session, run);
  if (outcome.status !== "running") reportOutcome({ ...outcome, status: outcome.status }, flags);
  if (flags.json) printJson(outcome);
  return exitCodeOf(outcome.status);
}

/** The run's outcome, after the person at the terminal has decided the asks that they want to. */
export async function settle(session: Session, run: Run): Promise<Outcome> {
  const deferred = new Set<string>();
  for (;;) {
    const outcome = await watch(session, run);
    session.stopping.throwIfAborted();
    const asks = outcome.asks.filter(({ id }) => !deferred.has(id));
    if (asks.length === 0 || session.flags.json || !process.stdin.isTTY || !hasScreen()) return outcome;
    const { askOnTheSpot } = await import("./prompt.js");
    const left = await askOnTheSpot(session, asks);
    if (left.length === asks.length) return outcome;
    for (const { id } of left) deferred.add(id);
  }
}

async function watch({ flags, stopping }: Session, run: Run): Promise<Outcome> {
  const progress = hasScreen()
    ? new (await import("./live.js")).LiveProgress()
    : plainProgress(performance.timeOrigin);
  const language = languageOf(flags);
  const end = (): void => progress.end();
  stopping.addEventListener("abort", end);
  try {
    for await (const update of run.watch({ language })) {
      if (update.type === "outcome") return update.outcome;
      progress.update(update);
    }
    return await run.outcome({ language });
  } catch (error) {
    if (!(error instanceof ConvokeError)) throw error;
    throw new Stop(error.code, `${error.message}\nTo continue: ${commandLine(flags, "resume", [run.id])}`);
  } finally {
    stopping.removeEventListener("abort", end);
    end();
  }
}

/** The run's present state. This process lacks its code, so waiting for an outcome might never end. */
async function standing({ flags }: Session, run: Run) {
  const { name, input, startedAt, plans, tasks, ...outcome } = await run.trace({
    language: languageOf(flags),
  });
  if (outcome.status === "running") {
    const resume = commandLine(flags, "resume", [run.id]);
    say(`Recorded. There is no project here to continue the run. From its project: ${resume}`);
  }
  return outcome;
}
