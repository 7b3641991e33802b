import {
  failureOf,
  isBeneathGuard,
  NO_USAGE,
  outputOf,
  type RunState,
  statusOf,
  type Task,
} from "../core/state.js";
import { inLanguage, type Language, say } from "../core/words/say.js";
import { compact, iso, openAsks } from "./asks.js";
import { missingOf } from "./missing.js";
import { confidenceOf, planView, summaryOf, taskStatus, taskView } from "./tasks.js";
import { dissentOf, doubtOf, groundsOf } from "./trust.js";
import type { Link, Outcome, Trace, Waiting } from "./types.js";
import { writesOf } from "./writes.js";

/** Nothing while the run is still moving. */
export function outcomeOf(run: RunState, language?: Language): Outcome | undefined {
  const status = statusOf(run);
  // The root's end gives both the status and the output or failure, which the compiler cannot follow.
  return status === "running"
    ? undefined
    : ({ id: run.start.id, status, ...standing(run, language) } as Outcome);
}

export function traceOf(run: RunState, language?: Language): Trace {
  const tasks: Task[] = [];
  const visit = (task: Task): void => {
    tasks.push(task);
    task.children.forEach(visit);
  };
  if (run.root) visit(run.root);
  return {
    id: run.start.id,
    name: run.spec.root,
    status: statusOf(run),
    input: run.root?.input ?? null,
    startedAt: iso(run.startedAt),
    seq: run.seq,
    ...standing(run, language),
    plans: tasks.filter((task) => task.kind === "plan").map(planView),
    tasks: tasks.map((task) => taskView(task, language)),
  };
}

function standing(run: RunState, language?: Language): Omit<Outcome, "id" | "status"> {
  const { root } = run;
  const tasks = [...run.tasks.values()];
  const grounds = new Set(groundsOf(root));
  const links = tasks.filter((task) => task.parent?.rules.children?.isLink?.(task.parent, task));
  const failure = root?.end ? failureOf(root) : run.blocked;
  return compact({
    output: outputOf(root),
    error: failure && inLanguage(failure, language),
    asks: openAsks(run, language),
    waits: tasks.flatMap(waitingOf),
    missing: missingOf(run, language),
    writes: writesOf(run, language),
    chain: links.map((link) => linkOf(link, language)),
    confidence: root && confidenceOf(root),
    sources: links.filter((link) => grounds.has(link) && link.end?.status === "done").map(({ path }) => path),
    doubts: [...grounds].flatMap((ground) => doubtOf(ground, language)),
    dissent: tasks.flatMap(dissentOf),
    alerts: run.alerts.map((alert) => ({ ...alert, message: say(alert.message, language) })),
    usage: root?.usage ?? NO_USAGE,
  });
}

function waitingOf(task: Task): Waiting[] {
  const waits = task.end ? undefined : task.rules.shows(task).waits;
  return waits
    ? [
        compact({
          path: task.path,
          ...waits,
          until: waits.until === undefined ? undefined : iso(waits.until),
        }),
      ]
    : [];
}

function linkOf(task: Task, language?: Language): Link {
  const { path, id, spec } = task;
  const guarded = task.end?.status === "done" && isBeneathGuard(task);
  const link = {
    path,
    task: id,
    member: spec.name,
    status: taskStatus(task),
    summary: guarded ? "" : say(summaryOf(task), language),
  };
  const confidence = confidenceOf(task);
  return confidence === undefined ? link : { ...link, confidence };
}
