import type { TaskView, Trace, Update, Usage } from "../../api/types.js";

/** A trace, and the text that model calls have streamed, by path. */
export interface LiveRun extends Trace {
  readonly texts: ReadonlyMap<string, { readonly attempt: number; readonly text: string }>;
}

export function hasEnded({ status }: { status: string }): boolean {
  return ["done", "failed", "skipped", "cancelled"].includes(status);
}

/** The run after a batch of updates. Tasks that did not change keep their identity, so nothing redraws them. */
export function absorb(run: LiveRun, updates: readonly Update[]): LiveRun {
  let next = run;
  const texts = new Map(run.texts);
  let tasks: Map<string, TaskView> | undefined;
  for (const update of updates) {
    if (update.type === "task") {
      tasks ??= new Map(run.tasks.map((task) => [task.path, task]));
      // A stream that is resumed may repeat what is known.
      const moved = tasks.get(update.task.path)?.status !== update.task.status;
      tasks.set(update.task.path, update.task);
      if (moved && update.task.status !== "waiting" && next.status !== "running") {
        next = { ...next, status: "running", error: undefined };
      }
      if (update.task.status === "running") wakeAbove(update.task, tasks);
    } else if (update.type === "plan") {
      const known = next.plans.some(({ path }) => path === update.path);
      if (!known) next = { ...next, plans: [...next.plans, update] };
    } else if (update.type === "text") {
      const { path, attempt, offset, text } = update;
      const old = texts.get(path);
      if (old && attempt < old.attempt) continue;
      const kept = old?.attempt === attempt ? old.text : "";
      texts.set(path, { attempt, text: kept + text.slice(Math.max(0, kept.length - offset)) });
    } else if (update.type === "outcome") {
      next = { ...next, ...update.outcome };
    }
    if (update.seq !== undefined) next = { ...next, seq: update.seq };
  }
  if (!tasks) return { ...next, texts };
  const all = [...tasks.values()];
  return { ...next, texts, tasks: all, usage: next.status === "running" ? spentBy(all) : next.usage };
}

/** The stream reports a branch when it begins and ends, not when work beneath it resumes. */
function wakeAbove(task: TaskView, tasks: Map<string, TaskView>): void {
  const parent = tasks.get(task.parent ?? "");
  if (parent?.status !== "waiting") return;
  tasks.set(parent.path, { ...parent, status: "running" });
  wakeAbove(parent, tasks);
}

/** Only the tasks that make calls: a branch's usage repeats theirs. A router's pick is a builtin. */
function spentBy(tasks: readonly TaskView[]): Usage {
  const calls = tasks.flatMap(({ kind, usage }) => (kind === "model" || kind === "builtin" ? usage : []));
  const sum = (part: (usage: Usage) => number): number => calls.reduce((total, one) => total + part(one), 0);
  return {
    modelCalls: sum((one) => one.modelCalls),
    inputTokens: sum((one) => one.inputTokens),
    outputTokens: sum((one) => one.outputTokens),
    usd: calls.some(({ usd }) => usd === null) ? null : sum((one) => one.usd ?? 0),
    ...(calls.some(({ estimated }) => estimated) && { estimated: true }),
  };
}
