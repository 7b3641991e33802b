import { noProject } from "../../project/find.js";
import type { Run } from "../../runtime/app/run.js";
import { DEFAULT_TENANT } from "../../runtime/app/start.js";
import type { Outcome } from "../../views/types.js";
import { EXIT, exitCodeOf } from "../exit.js";
import { type DeciderFlags, type Flags, languageOf } from "../flags.js";
import { follow, settle } from "../follow.js";
import { counted } from "../format.js";
import { printEither, printJson, say } from "../output.js";
import { reportOutcome } from "../report.js";
import { continuing, deciderOf, reading, readingRun, type Session } from "../session.js";
import { valueFrom } from "../values.js";

export function resume(flags: Flags, id?: string): Promise<number> {
  return continuing(flags, "all", async (session) => {
    if (!session.drives) throw noProject();
    if (id === undefined) return resumeAll(session);
    return follow(session, await session.app.run(id, { tenant: flags.tenant }));
  });
}

export function retry(flags: Flags, id: string): Promise<number> {
  return steer(flags, id, (run) => run.retry());
}

export async function signal(flags: DeciderFlags, id: string, name: string, text?: string): Promise<number> {
  const value = await valueFrom(text, flags.input);
  return steer(flags, id, (run) => run.signal(name, value, { by: deciderOf(flags).by }));
}

/** Cancelling loads none of the project's code, so it works while the config or a token issuer is broken. */
export async function cancel(flags: DeciderFlags, id: string): Promise<void> {
  const outcome = await readingRun(flags, id, async (run) => {
    await run.cancel({ by: deciderOf(flags).by });
    return run.outcome({ language: languageOf(flags) });
  });
  printEither(flags, outcome, () => `Run ${id} is ${outcome.status}.`);
}

export async function correct(
  flags: DeciderFlags & { path?: string },
  id: string,
  member: string,
): Promise<void> {
  await readingRun(flags, id, (run) => run.correct(member, { by: deciderOf(flags).by, path: flags.path }));
  printEither(flags, { id, member }, () => `Recorded that "${member}" should have had it. The run stands.`);
}

export async function prune(flags: Flags & { olderThan: string }): Promise<void> {
  const { olderThan } = flags;
  const pruned = await reading(flags, ({ app }) => app.prune({ olderThan }));
  const text = `Deleted ${counted(pruned, "run")} that ended at least ${olderThan} ago.`;
  printEither(flags, { pruned }, () => text);
}

/** The runs are driven together, and shown in turn. The exit code is that of the worst outcome. */
async function resumeAll(session: Session): Promise<number> {
  const outcomes: Outcome[] = [];
  const runs = await session.app.resume();
  if (runs.length === 0) say("No run can move.");
  for (const run of runs) {
    const flags = { ...session.flags, tenant: run.tenant === DEFAULT_TENANT ? undefined : run.tenant };
    const outcome = await settle({ ...session, flags }, run);
    reportOutcome(outcome, flags);
    outcomes.push(outcome);
  }
  if (session.flags.json) printJson(outcomes);
  const codes = new Set(outcomes.map(({ status }) => exitCodeOf(status)));
  return [EXIT.failed, EXIT.waiting, EXIT.cancelled].find((code) => codes.has(code)) ?? EXIT.done;
}

function steer(flags: Flags, id: string, act: (run: Run) => Promise<unknown>): Promise<number> {
  return continuing(flags, "own", async (session) => {
    const run = await session.app.run(id, { tenant: flags.tenant });
    await act(run);
    return follow(session, run);
  });
}
