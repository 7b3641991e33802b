import type { Json, PlanView, TaskView, Trace } from "convoke";

/** Tickets and models write some of this text, so none of it may steer the terminal. */
export function print(...lines: string[]): void {
  for (const line of lines) console.log(line.replace(/(?!\n)\p{Cc}/gu, " "));
}

/** Each plan, with what became of its tasks, and then the answer or what stands in its way. */
export function printRun({ plans, tasks, output, asks, error, usage }: Trace): void {
  for (const plan of plans) printPlan(plan, tasks);
  if (output !== undefined) print(`  Answer: ${replyIn(output).replaceAll("\n", "\n    ")}`);
  if (error) print(`  Failed (${error.code}): ${error.message}`);
  for (const { to = "a person", kind, message, input } of asks) {
    print(`  Waiting for ${to}: ${message}`);
    if (kind === "approval") print(`    ${JSON.stringify(input)}`);
  }
  const { modelCalls, inputTokens, outputTokens } = usage;
  if (modelCalls > 0)
    print(`  Model calls: ${modelCalls}, with ${inputTokens} tokens in and ${outputTokens} out.`);
}

function printPlan({ path, source, plan }: PlanView, tasks: readonly TaskView[]): void {
  print(source === "contracts" ? "  Plan, from the members' contracts:" : "  Plan, by the lead:");
  for (const { task_id, assignee, depends_on = [], optional } of plan.tasks) {
    const task = tasks.find((one) => one.path === `${path}/${task_id}`);
    const name = `${task_id === assignee ? "" : `${task_id} `}${assignee}${optional ? " (optional)" : ""}`;
    const after = depends_on.length > 3 ? `${depends_on.length} tasks` : depends_on.join(", ");
    // A flow's summary is its raw output. That of its last step says more.
    const teller = task?.kind === "flow" ? tasks.findLast(({ parent }) => parent === task.path) : task;
    const note = (teller?.error?.message ?? teller?.summary ?? "").replaceAll("\n", " ");
    const columns = [
      (task?.status ?? "to do").padEnd(7),
      `${name}${after && `, after ${after}`}`.padEnd(32),
      note,
    ];
    print(`    ${columns.join(" ").trimEnd()}`);
  }
}

function replyIn(output: Json): string {
  return String(typeof output === "object" && output !== null && "reply" in output ? output.reply : output);
}
