import { isObject, type Json, preview, textOf } from "../../core/json.js";
import { readingOf } from "../../core/kinds/model/decide.js";
import { plansOf } from "../../core/kinds/team/planned.js";
import { unboundOf } from "../../core/kinds/tool/spec.js";
import { isDoubtful } from "../../core/policy/trust.js";
import {
  childOf,
  failureOf,
  type ModelTask,
  type PlanTask,
  type Task,
  type TeamTask,
} from "../../core/state.js";
import { NO_WRITES } from "../brief.js";
import { bullets, paragraphs } from "../conversation.js";
import { material, type Part, remark } from "../parts.js";
import { withItems, writesBy } from "../results.js";
import { withdrawalPart } from "../thread.js";

export function plansBefore(team: TeamTask, call: ModelTask): PlanTask[] {
  return plansOf(team).filter(({ index }) => index < call.index);
}

/** What became of each planned task. Every result is given whole, unless there is no room for it. */
export function statusTable(team: TeamTask, call: ModelTask): Part[] {
  const plans = plansBefore(team, call);
  const last = plans.at(-1);
  const rows = plans.flatMap((graph) =>
    graph.plan.tasks.flatMap(({ task_id, assignee, input, description }): Part[] => {
      const task = childOf(graph, task_id);
      const superseded = plans.some((later) => later.index > graph.index && later.planned.has(task_id));
      if (graph !== last && (!task?.end || (superseded && task.end.status === "done"))) return [];
      const it = `${task_id} ${assignee}(${input === undefined ? (description ?? "") : preview(input, 500)})`;
      return [task ? rowOf(task, it) : remark("result", graph, `${it}: not started`)];
    }),
  );
  // A plan can fail with no task failing, as when the one that it returns was skipped.
  const failure = last && !last.culprit ? failureOf(last) : undefined;
  const own =
    last && failure ? [material("result", "plan", [last], failure.message, "The plan failed:")] : [];
  const writes = writesBy(plans);
  const none = last && team.spec.writes && writes.length === 0 && NO_WRITES;
  const reading = readingOf(team.children[call.index - 1]);
  const left =
    reading?.kind === "result" &&
    reading.status === "unfinished" &&
    `You found work left to do. ${reading.summary ?? ""}`;
  const withdrawn = team.children.slice(0, call.index).flatMap(withdrawalPart);
  return [...withdrawn, ...rows, ...writes, ...own, remark("result", team, paragraphs(none, left))];
}

function rowOf(task: Task, it: string): Part {
  const { id, end } = task;
  const failure = failureOf(task);
  const error = failure && { code: failure.code, why: failure.message };
  if (error) return material("result", id, [task], error, `${it}: ${end?.status}`);
  if (end?.status === "skipped") return remark("result", task, `${it}: skipped, as it was not needed`);
  if (end?.status !== "done") return remark("result", task, `${it}: stopped before it finished`);
  const edited = task.decisions.some(({ ask, value }) => ask.kind === "approval" && value !== undefined);
  const done = `${it}: done${edited ? `, with a person's arguments ${preview(unboundOf(task), 500)}` : ""}${isDoubtful(task, task.confidence) ? ", but DOUBTFUL" : ""}${end.cached === "stale" ? ", from an out-of-date cache" : ""}`;
  const value = withItems(task);
  if (!end.rest && !end.undone) return material("result", id, [task], value, done);
  const left = {
    ...(end.undone && { undone: end.undone }),
    ...(end.rest && { "handed back to you": end.rest }),
  };
  return material("result", id, [task], { reply: value, ...left }, `${done}, in part`);
}

/** What people have told the lead, when they sent a plan back or asked for another try. */
export function saidByPeople(team: TeamTask, call: ModelTask): { words: string; rejected?: Json }[] {
  return team.decisions.flatMap(({ ask, verdict, reason = "", value, at }) => {
    if (at > call.openedAt) return [];
    if (ask.kind === "plan-review" && verdict === "rejected") return [{ words: reason, rejected: ask.input }];
    return ask.kind === "escalation" && isObject(value) && value.guidance
      ? [{ words: textOf(value.guidance) }]
      : [];
  });
}

export function guidanceFor(team: TeamTask, call: ModelTask): Part[] {
  const said = saidByPeople(team, call).map(({ words, rejected }) =>
    rejected ? `The plan ${textOf(rejected)} was rejected: ${words}` : words,
  );
  return [remark("feedback", team, bullets("Guidance from a person, which you must follow:", said))];
}

/** Advice on which pairs of members have worked well in one plan, and which have needed a replan. */
export function adviceFor({ advice, path }: TeamTask): Part[] {
  const { reliable = [], fragile = [] } = advice ?? {};
  const words = [
    reliable.length > 0 &&
      `These chains have been reliable, and can be planned in one go: ${reliable.join(", ")}.`,
    fragile.length > 0 &&
      `These have often needed a new plan, so split them and check between: ${fragile.join(", ")}.`,
  ];
  return [{ kind: "feedback", from: [path], words: words.filter(Boolean).join(" ") }];
}
