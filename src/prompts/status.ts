import { isObject, type Json, preview, textOf } from "../core/json.js";
import { plansOf } from "../core/kinds/team.js";
import { childOf, failureOf, outputOf, type PlanTask, type Task, type TeamTask } from "../core/state.js";
import { bullets, dataBlock, paragraphs } from "./conversation.js";

/** A result longer than this reaches the lead as its summary, unless the answer rests on it directly. */
const SHORT_RESULT = 2000;

/** What became of each planned task. `whole` names the tasks whose results are given whatever their size. */
export function statusTable(team: TeamTask, whole: ReadonlySet<Task> = new Set()): string {
  const plans = plansOf(team);
  const rows = plans.flatMap((graph) =>
    graph.plan.tasks.flatMap(({ task_id, assignee, input, description }) => {
      const task = childOf(graph, task_id);
      if (!task?.end && graph !== plans.at(-1)) return [];
      const asked = input === undefined ? (description ?? "") : preview(input, 500);
      return [`${task_id} ${assignee}(${asked}): ${task ? outcomeOf(task, whole.has(task)) : "not started"}`];
    }),
  );
  return paragraphs(
    bullets("Tasks so far:", rows),
    bullets("Writes already made, which must not be made again:", plans.flatMap(writesUnder)),
    ownFailureOf(plans.at(-1)),
  );
}

function outcomeOf(task: Task, whole: boolean): string {
  const failure = failureOf(task);
  if (failure)
    return `${task.end?.status} ${dataBlock(task.id, { code: failure.code, why: failure.message })}`;
  if (task.end?.status !== "done") return "stopped before it finished";
  const { output, summary } = task.end;
  if (whole || textOf(output).length <= SHORT_RESULT) return `done ${dataBlock(task.id, output)}`;
  return `done, in summary ${dataBlock(task.id, summary ?? preview(output, SHORT_RESULT))}`;
}

function writesUnder(task: Task): string[] {
  if (!task.wrote) return [];
  if (task.kind !== "tool") return task.children.flatMap(writesUnder);
  return outputOf(task) === undefined ? [] : [`${task.spec.name}(${preview(task.input ?? null, 500)})`];
}

/** A plan can fail with no task failing, as when the one that it returns was skipped. */
function ownFailureOf(graph: PlanTask | undefined): string | undefined {
  const failure = graph && !graph.culprit ? failureOf(graph) : undefined;
  return failure && `The plan failed: ${failure.message}`;
}

/** What people have told the lead, when they sent a plan back or asked for another try. */
export function guidanceFor(team: TeamTask): string | false {
  const said = team.decisions.flatMap(({ ask, verdict, reason, value }): Json[] => {
    if (ask.kind === "plan-review" && verdict === "rejected") {
      return [`The plan ${textOf(ask.input ?? null)} was rejected: ${reason}`];
    }
    return ask.kind === "escalation" && isObject(value) && value.guidance ? [value.guidance] : [];
  });
  return bullets("Guidance from a person, which you must follow:", said.map(textOf));
}
