import { type Lack, lackOf } from "../core/endings.js";
import { preview } from "../core/json.js";
import { wasMadeGood } from "../core/kinds/team/missing.js";
import { editOf } from "../core/kinds/tool/edits.js";
import { unboundOf } from "../core/kinds/tool/spec.js";
import { distinctWrites } from "../core/kinds/tool/writes.js";
import { isWithdrawn } from "../core/policy/repeats.js";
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
import { citationsOf } from "./citations.js";
import { confidenceOf, planView, summaryOf, taskStatus, taskView } from "./tasks.js";
import { dissentOf, doubtOf, groundsOf } from "./trust.js";
import type { Link, Missing, Outcome, Trace, Waiting, Write } from "./types.js";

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
    citations: citationsOf(run),
    doubts: [...grounds].flatMap((ground) => doubtOf(ground, language)),
    dissent: tasks.flatMap(dissentOf),
    alerts: run.alerts.map((alert) => ({ ...alert, message: say(alert.message, language) })),
    stopped: run.stopped && compact({ ...run.stopped }),
    usage: root?.usage ?? NO_USAGE,
  });
}

function waitingOf(task: Task): Waiting[] {
  const waits = task.end ? undefined : task.rules.shows(task).waits;
  const until = waits?.until === undefined ? undefined : iso(waits.until);
  return waits ? [compact({ path: task.path, ...waits, until })] : [];
}

function linkOf(task: Task, language?: Language): Link {
  const { path, id, spec } = task;
  const guarded = task.end?.status === "done" && isBeneathGuard(task);
  const summary = guarded ? "" : say(summaryOf(task), language);
  const confidence = confidenceOf(task);
  return compact({ path, task: id, member: spec.name, status: taskStatus(task), summary, confidence });
}

function missingOf({ files, spec, tasks }: RunState, language?: Language): Missing[] {
  const unread = [...files.values()].flatMap((file) =>
    file.text === undefined
      ? [{ path: spec.root, task: "file", member: file.name, code: "unread", message: file.unread }]
      : [],
  );
  const all: Lack[] = [...unread, ...[...tasks.values()].flatMap(missingAt)];
  return all.map((one) => ({ ...one, message: say(one.message, language) }));
}

function missingAt(task: Task): Lack[] {
  if (task.end?.status === "done") return isWithdrawn(task) ? [] : (task.rules.missing?.(task) ?? []);
  return task.end?.status === "skipped" && !wasMadeGood(task) ? lackOf(task) : [];
}

export function writesOf({ root }: RunState, language?: Language): Write[] {
  const writes = distinctWrites(root ? [root] : []).sort((a, b) => (a.endedSeq ?? 0) - (b.endedSeq ?? 0));
  return writes.map((task) => {
    const { path, spec, end, landed = null, landedWith, rehearsed } = task;
    const isDone = end?.status === "done";
    const summary = isDone ? summaryOf(task) : (landedWith?.summary ?? preview(landed));
    return compact({
      path,
      tool: spec.name,
      ...(!isBeneathGuard(task) && { input: unboundOf(task), summary: say(summary, language) }),
      editedBy: editOf(task)?.by,
      replayed: rehearsed ?? ((isDone && end.replayOf !== undefined) || undefined),
    });
  });
}
