import { ConvokeError, suggest } from "../../core/errors.js";
import type { RunStatus } from "../../core/state.js";
import type { RunSummary, TaskView, Trace } from "../../views/types.js";
import { type Flags, languageOf, type PageFlags } from "../flags.js";
import { excerpt, moment, table, tokenCount } from "../format.js";
import { printEither, printPage } from "../output.js";
import { reading, readingRun } from "../session.js";
import { promptText, taskText } from "../task.js";
import { traceText } from "../trace.js";

export async function runs(
  flags: PageFlags & { status?: RunStatus; name?: string; thread?: string },
): Promise<void> {
  const { tenant, limit, after, status, name, thread } = flags;
  const page = await reading(flags, ({ app }) => app.runs({ tenant, limit, after, status, name, thread }));
  const head = ["ID", "NAME", "STATUS", "STARTED", "TOKENS", "REQUEST"];
  printPage(page, flags, "No runs.", () => table([head, ...page.map(rowOf)]));
}

export function show(flags: Flags & { prompt?: boolean }, id: string, path?: string): Promise<void> {
  return readingRun(flags, id, async (run) => {
    const trace = await run.trace({ language: languageOf(flags) });
    const task = path === undefined ? undefined : taskAt(trace, path);
    if (!flags.prompt)
      return printEither(flags, task ?? trace, () =>
        task ? taskText(task, trace) : traceText(trace, flags),
      );
    if (!task)
      throw new ConvokeError("bad-usage", "--prompt needs the path of a model call after the run's id.");
    const prompt = await run.prompt(task.path);
    printEither(flags, prompt, () => promptText(prompt));
  });
}

function rowOf({ id, name, status, stopped, startedAt, usage, request }: RunSummary): string[] {
  const standing = stopped ? `${status} (${stopped.why})` : status;
  return [id, name, standing, moment(startedAt), tokenCount(usage), excerpt(request, 80)];
}

/** The end of a path will do, where only one task has it. */
function taskAt({ id, tasks }: Trace, path: string): TaskView {
  const exact = tasks.find((task) => task.path === path);
  const found = exact ? [exact] : tasks.filter((task) => task.path.endsWith(`/${path}`));
  if (found[0] && found.length === 1) return found[0];
  const paths = (found.length > 0 ? found : tasks).map((task) => task.path);
  const problem = found.length > 0 ? "has more than one task" : "has no task";
  throw new ConvokeError("not-found", `The run "${id}" ${problem} "${path}".${suggest(path, paths)}`);
}
