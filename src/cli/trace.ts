import type { PlanTask } from "../core/plan.js";
import type { DecisionView, PlanView, TaskView, Trace } from "../views/types.js";
import type { Flags } from "./flags.js";
import {
  duration,
  excerpt,
  fields,
  listed,
  moment,
  oneLine,
  spending,
  table,
  taskLabel,
  taskNote,
  tokenCount,
  valueText,
} from "./format.js";
import { jsonText } from "./output.js";
import { askText, caveatsOf, waitText } from "./report.js";
import { TaskTree } from "./tree.js";

export function traceText(trace: Trace, flags: Flags): string {
  const { id, name, status, startedAt, usage, input, output, error, tasks } = trace;
  const head = fields({
    Run: `${id} (${name})`,
    Status: status,
    Started: moment(startedAt),
    Usage: spending(usage),
    Input: excerpt(typeof input === "string" ? input : jsonText(input), 300),
    Error: error && `${error.message} (${[error.code, error.path].filter(Boolean).join(", at ")})`,
    ...caveatsOf(trace),
    Sources: listed(trace.sources, (path) => path),
  });
  const decisions = tasks.flatMap(({ path, decisions }) =>
    decisions.map((one) => `  ${decisionText(one, path)}`),
  );
  const sections = [
    head,
    ...trace.plans.map(planText),
    tasksText(tasks),
    decisions.length > 0 && ["Decisions", ...decisions].join("\n"),
    ...trace.asks.map((ask) => askText(ask, flags)),
    ...trace.waits.map((wait) => waitText(id, wait, flags)),
    output !== undefined && `Output\n${valueText(output)}`,
  ];
  return sections.filter(Boolean).join("\n\n");
}

export function planText({ path, source, plan, repairs }: PlanView): string {
  const { goal = "", constraints = [], tasks, returns, more } = plan;
  const lines = {
    Goal: oneLine(goal),
    Constraints: constraints.map(oneLine).join("\n"),
    Tasks: table(tasks.map((task) => [task.task_id, task.assignee, plannedNote(task)])),
    Returns: returns !== undefined && (typeof returns === "string" ? oneLine(returns) : jsonText(returns)),
    More: more === true && "the lead plans again when these are done",
    Repairs: repairs.map(oneLine).join("\n"),
  };
  return `Plan ${path}, from the ${source}\n${fields(lines, "  ")}`;
}

function plannedNote({ depends_on = [], each, when, where, optional, input, description }: PlanTask): string {
  const parts = [
    depends_on.length > 0 && `after ${depends_on.join(", ")}`,
    each && `for each of ${each}`,
    where && `where ${where}`,
    when && `when ${when}`,
    optional && "optional",
    input !== undefined && `takes ${jsonText(input)}`,
    description,
  ];
  return excerpt(parts.filter(Boolean).join("; "), 300);
}

function tasksText(tasks: readonly TaskView[]): string {
  const tree = new TaskTree();
  for (const task of tasks) tree.update(task);
  const rows = tree
    .rows()
    .map(({ task, branches }) => [
      branches + taskLabel(task),
      task.status,
      task.ms === undefined ? "" : duration(task.ms),
      tokenCount(task.usage),
      taskNote(task),
    ]);
  return table([["TASK", "STATUS", "TIME", "TOKENS", "NOTE"], ...rows]);
}

export function decisionText({ kind, verdict, by, reason, at }: DecisionView, path?: string): string {
  const what = `${kind}${path ? ` at ${path}` : ""} ${verdict}${by ? ` by ${by}` : ""}`;
  return `${moment(at)}  ${what}${reason ? `: ${oneLine(reason)}` : ""}`;
}
