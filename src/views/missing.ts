/** What an answer lacks: work that was asked for and left undone, and optional work that failed. */

import { engineCode, isBreakdown } from "../core/errors.js";
import { canonical } from "../core/json.js";
import { turnsOf } from "../core/kinds/agent/decide.js";
import { finishedTasks, plansOf } from "../core/kinds/team/planned.js";
import { openHandBacks } from "../core/kinds/team/replies.js";
import { failedWrites } from "../core/kinds/tool/writes.js";
import { isWithdrawn } from "../core/policy/repeats.js";
import {
  type AgentTask,
  childOf,
  failureOf,
  isBeneathGuard,
  nodeOf,
  type PlanTask,
  type RunState,
  type Task,
  type TeamTask,
} from "../core/state.js";
import { type Language, say, type Words, wordsOf } from "../core/words/say.js";
import type { Missing } from "./types.js";

type Lack = Omit<Missing, "message"> & { readonly message: Words };

export function missingOf({ files, spec, tasks }: RunState, language?: Language): Missing[] {
  const unread = [...files.values()].flatMap((file) =>
    file.text === undefined
      ? [{ path: spec.root, task: "file", member: file.name, code: "unread", message: file.unread }]
      : [],
  );
  const all: Lack[] = [...unread, ...[...tasks.values()].flatMap(missingAt)];
  return all.map((lack) => ({ ...lack, message: say(lack.message, language) }));
}

function missingAt(task: Task): Lack[] {
  if (task.end?.status === "done") {
    if (task.kind === "agent") return isWithdrawn(task) ? [] : leftByAgent(task);
    return task.kind === "team" && !isWithdrawn(task) ? leftByTeam(task) : [];
  }
  const abstained =
    task.parent?.kind === "panel" && task.parent.end?.status === "done" && isBreakdown(failureOf(task));
  return (task.end?.status === "skipped" || abstained) && !wasMadeGood(task) ? failed(task) : [];
}

/** The journal's word comes first. The agent's own is needed only for work that it never tried. */
function leftByAgent(agent: AgentTask): Lack[] {
  const refused = (agent.spec.writes ? failedWrites(agent) : []).flatMap((write) =>
    failed(write).map(
      (one): Lack => (isBeneathGuard(write) ? { ...one, message: { code: "not-possible" } } : one),
    ),
  );
  refused.push(...unreadWrites(agent));
  const code = agent.end?.status === "done" ? agent.end.undone : undefined;
  return refused.length > 0 || !code ? refused : [entry(agent, code, { code })];
}

/** Calls that were refused before they became tasks, as for a made-up identifier, with no later call of that tool. */
function unreadWrites(agent: AgentTask): Lack[] {
  const open = new Map<string, Lack>();
  for (const turn of agent.spec.writes ? turnsOf(agent) : []) {
    const reading = turn.reply?.reading;
    const calls = (reading?.kind === "calls" ? reading.calls : []).filter(
      ({ name }) => agent.spec.tools.includes(name) && nodeOf(agent.run.spec, name).writes,
    );
    for (const { name } of calls) open.delete(name);
    for (const { name } of calls.filter(({ fault }) => fault !== undefined))
      open.set(name, { ...entry(turn, "bad-call", { code: "not-possible" }), member: name });
  }
  return [...open.values()];
}

function leftByTeam(team: TeamTask): Lack[] {
  const plans = plansOf(team);
  const last = plans.findLast(({ plan }) => plan.tasks.length > 0);
  // A result that a person gave is theirs to vouch for.
  if (!last || team.verdict?.verdict === "answered") return saidByLead(team);
  const dropped = plans.flatMap((graph) => droppedFrom(graph, graph === last));
  const handed = openHandBacks(last).map((task) => {
    const rest = task.end?.status === "done" && !isBeneathGuard(task) ? task.end.rest : "";
    return entry(task, "not-done", [{ code: "not-taken-up" }, rest ?? ""]);
  });
  const ranOut = last === plans.at(-1) && last.plan.more && last.end?.status === "done";
  const found = [
    ...dropped,
    ...handed,
    ...(ranOut ? [entry(team, "out-of-rounds", { code: "out-of-rounds" })] : []),
  ];
  return found.length > 0 ? found : saidByLead(team);
}

function saidByLead(team: TeamTask): Lack[] {
  const call = team.children.at(-1);
  const reading = call?.kind === "model" ? call.reply?.reading : undefined;
  const code = reading?.kind === "result" ? reading.undone : undefined;
  return code ? [entry(team, code, { code })] : [];
}

/**
 * The tasks of a failed plan that no later plan took up. Of reads, only a last plan's failures count, since a
 * later plan may have found the same out in another way.
 */
function droppedFrom(graph: PlanTask, isLast: boolean): Lack[] {
  if (graph.end?.status !== "failed") return [];
  const later = plansOf(graph.parent)
    .filter(({ index }) => index > graph.index)
    .flatMap(({ children }) => children);
  return graph.plan.tasks.flatMap(({ task_id, assignee }): Lack[] => {
    const task = childOf(graph, task_id);
    const status = task?.end?.status;
    if (status === "done" || status === "skipped") return [];
    if (task && status === "failed" && isLast) return failed(task);
    const member = nodeOf(graph.run.spec, assignee);
    // What an agent was there for is in its description, so any later task that can write may have done it.
    const takesOver = ({ spec }: Task): boolean =>
      spec.name === assignee || (spec.writes && (member.kind !== "tool" || spec.kind !== "tool"));
    if (!member.writes || (task && engineCode(failureOf(task)) === "declined") || later.some(takesOver))
      return [];
    const unmade: Lack = {
      path: graph.path,
      task: task_id,
      member: assignee,
      code: "not-done",
      message: { code: "never-made" },
    };
    return task && status === "failed" ? failed(task) : [unmade];
  });
}

function failed(task: Task): Lack[] {
  const failure = failureOf(task);
  // A file that could not be read is listed once, as a file.
  return failure && engineCode(failure) !== "unread" ? [entry(task, failure.code, wordsOf(failure))] : [];
}

function entry({ path, step, id, spec }: Task, code: string, message: Words): Lack {
  return { path, task: step?.id ?? id, member: spec.name, code, message };
}

/** Whether a later plan did the same work. */
function wasMadeGood(task: Task): boolean {
  if (task.parent?.kind !== "plan") return false;
  const { index, parent: team } = task.parent;
  if (team.children.at(-1) === task.parent) return false;
  const work = ({ step }: Task): string => canonical([step?.node ?? "", step?.input ?? null]);
  return finishedTasks(team).some(
    (other) => (other.parent?.index ?? 0) > index && work(other) === work(task),
  );
}
