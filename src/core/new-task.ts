import type { TaskCreated } from "./events.js";
import type { NodeSpec, Step } from "./spec.js";
import { type Instant, NO_USAGE, nodeOf, type RunState, type Task, type TaskBase } from "./state.js";
import { newProgress, stepsOfPlan } from "./steps.js";

const NO_DECISIONS = Object.freeze([]);

export function newTask(run: RunState, event: TaskCreated & { path: string }, at: Instant): Task {
  const cut = event.path.lastIndexOf("/");
  const parent = cut < 0 ? undefined : run.tasks.get(event.path.slice(0, cut));
  const id = event.path.slice(cut + 1);
  const base: TaskBase = {
    run,
    path: event.path,
    id,
    parent,
    index: parent?.children.length ?? 0,
    step: stepOf(parent, id),
    createdAt: at,
    openedAt: at,
    children: [],
    openChildren: 0,
    phase: event.kind === "plan" || event.kind === "question" ? "active" : "preparing",
    input: event.value,
    halted: false,
    wrote: false,
    asked: false,
    decisions: NO_DECISIONS,
    since: 0,
    usage: NO_USAGE,
    running: 0,
    spentTokens: 0,
    reservedTokens: 0,
  };
  if (event.kind === undefined) return ofNode(base, nodeOf(run.spec, event.node));
  if (event.kind === "each") return extend(base, { kind: "each", spec: nodeOf(run.spec, event.node) });
  if (event.kind === "question" && parent?.kind === "agent") {
    return extend(base, { kind: "question", spec: parent.spec });
  }
  if (event.kind === "plan" && parent?.kind === "team") {
    const { plan, source, repairs = [] } = event;
    const progress = newProgress(stepsOfPlan(plan));
    return extend(base, { kind: "plan", spec: parent.spec, parent, plan, source, repairs, progress });
  }
  if (event.kind === "model" && (parent?.kind === "agent" || parent?.kind === "team")) {
    const settings = parent.kind === "agent" ? parent.spec : parent.spec.lead;
    const counts = { attempts: 0, failures: 0, inputBound: 0, maxOutputTokens: 0 };
    const { role } = event;
    if (settings)
      return extend(base, { kind: "model", spec: parent.spec, parent, role, settings, ...counts });
  }
  throw new Error(`The journal puts a ${event.kind} task at ${event.path}, where none can be.`);
}

function ofNode(base: TaskBase, spec: NodeSpec): Task {
  switch (spec.kind) {
    case "tool":
      return extend(base, { kind: "tool", spec, attempts: 0, failures: 0, uncertain: false });
    case "agent":
      return extend(base, { kind: "agent", spec });
    case "team":
      return extend(base, { kind: "team", spec });
    case "flow":
      return extend(base, { kind: "flow", spec, progress: newProgress(spec.steps) });
    case "wait":
      return extend(base, { kind: "wait", spec });
  }
}

/** In place: spreading a task is several times slower, and this runs for every one. */
function extend<Kind extends Task["kind"], Rest extends { kind: Kind }>(base: TaskBase, rest: Rest) {
  return Object.assign(base, rest);
}

function stepOf(parent: Task | undefined, id: string): Step | undefined {
  if (parent?.kind === "flow" || parent?.kind === "plan") return parent.progress.layout.byId.get(id);
  return parent?.kind === "each" ? parent.step : undefined;
}
