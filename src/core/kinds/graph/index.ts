import type { TaskEvent } from "../../events.js";
import { isList, type Json } from "../../json.js";
import type { Plan } from "../../plan.js";
import { ITEMS_WHEN_UNKNOWN, sum } from "../../policy/estimate.js";
import { referencesIn } from "../../references.js";
import type { Common, Step, TeamSpec } from "../../spec.js";
import {
  childOf,
  failureOf,
  type GraphTask,
  isTopmost,
  misplaced,
  type PlanSource,
  type Task,
  type TaskBase,
  type TeamTask,
} from "../../state.js";
import type { ChildRules, Kind, RunnableKind } from "../kind.js";
import { plansOf, stepTask } from "../team/planned.js";
import { repliesIn, returnedIds } from "../team/replies.js";
import { decideGraph } from "./decide.js";
import { needsOf } from "./inputs.js";
import { beginStep, type Layout, newProgress, type Progress, passStep, stepsOfPlan } from "./steps.js";

/** A flow and a plan are both graphs of steps. A person writes the first, and a lead the second. */
export interface FlowSpec extends Common {
  readonly kind: "flow";
  readonly steps: readonly Step[];
  /** A step's name, or a template of references. Absent where a function makes the output. */
  readonly returns?: Json;
}

export interface FlowTask extends TaskBase {
  readonly kind: "flow";
  readonly spec: FlowSpec;
  readonly progress: Progress;
  /** The first child whose failure stops the graph. */
  culprit?: Task;
}

export interface PlanTask extends TaskBase {
  readonly kind: "plan";
  readonly spec: TeamSpec;
  readonly parent: TeamTask;
  readonly plan: Plan;
  readonly planned: ReadonlyMap<string, Plan["tasks"][number]>;
  readonly source: PlanSource;
  readonly repairs: readonly string[];
  /** Present where it runs a doubted task again, with all that depended on it. */
  readonly redoes?: { readonly task: string; readonly reason: string };
  readonly progress: Progress;
  culprit?: Task;
}

const graph = {
  decide: decideGraph,
  evolve(task: GraphTask, { type }: TaskEvent): void {
    if (type === "task.reopened") task.culprit = undefined;
  },
  retries: ({ children }: GraphTask) => children,
  madeFrom: returnedTasks,
  records: () => [],
  shows: () => ({}),
};

const steps: ChildRules<GraphTask> = {
  stepOf: ({ progress }, id) => progress.layout.byId.get(id),
  // An `each` rests on what all its items need. An item of a chain rests on its own earlier steps.
  givenTo(graph, { step }) {
    const chained = (step && graph.progress.layout.chained.get(step)) ?? [];
    return step ? needsOf({ graph, step }).filter(({ id }) => !chained.includes(id)) : [];
  },
  keptBeside({ progress, children }, child) {
    const after = new Set([child.id]);
    for (const id of after) for (const step of progress.layout.dependants.get(id) ?? []) after.add(step.id);
    return children.filter(({ id }) => !after.has(id));
  },
  onCreated({ progress }, { step }) {
    if (step) progress.startable.delete(step);
  },
  onBegun(task, child) {
    if (child.kind !== "each") return;
    beginStep(task.progress, child.id);
    task.run.agenda.dirty.add(task);
  },
  onEnded(task, child) {
    if (child.end?.status === "failed") task.culprit ??= child;
    else if (child.end?.status !== "cancelled") {
      if (child.kind === "each" && child.phase === "preparing") beginStep(task.progress, child.id);
      passStep(task.progress, child.id);
    }
  },
};

export const flow: RunnableKind<FlowTask> = {
  ...graph,
  create: (base, spec) =>
    Object.assign(base, { kind: "flow", spec, progress: newProgress(spec.steps) } as const),
  ahead: (task) => task.spec.steps.filter(({ id }) => !childOf(task, id)).map(({ node }) => node),
  children: {
    ...steps,
    placeOf: (graph, { step }) => step && { graph, step },
    isLink: isTopmost,
    givesAnswer: (task, { id }) => task.spec.returns === id && isLast(task, id),
  },
  parts: (spec) => spec.steps.map(({ node }) => node),
  model: () => undefined,
  estimate: (spec, part) =>
    sum(spec.steps, ({ node, each }) => part(node).tokens * (each ? ITEMS_WHEN_UNKNOWN : 1)),
};

export const plan: Kind<PlanTask> = {
  ...graph,
  create(base, spec, event) {
    const { parent } = base;
    if (event.kind !== "plan" || parent?.kind !== "team") throw misplaced(base);
    const { plan, source, repairs = [], redo: redoes } = event;
    const planned = new Map(plan.tasks.map((one) => [one.task_id, one]));
    const progress = newProgress(stepsOfPlan(plan));
    // It has no user code to prepare it.
    base.phase = "active";
    const own = { kind: "plan", spec, parent, plan, planned, source, repairs, redoes, progress } as const;
    return Object.assign(base, own);
  },
  isModelsChoice: ({ source }) => source === "lead" || source === "cache",
  children: {
    ...steps,
    placeOf: (plan, { step }) => step && { graph: plan, plan, step },
    isLink: () => true,
    givesAnswer: (task, { id }) => returnedIds(task.plan).includes(id) && !task.plan.more && isLast(task, id),
    isMember: (_, { spec }) => spec.kind !== "tool" || spec.remote !== undefined,
    // A member that failed half way and is planned again starts from its top.
    redoneBy: ({ parent, index, redoes }, { id, spec }) =>
      parent.children
        .slice(0, index)
        .flatMap(({ children }) => children)
        .filter((one) => (redoes ? one.id === id : one.spec === spec && one.end?.status !== "done")),
    isReplaced: ({ parent, index }, child) =>
      !failureOf(child) &&
      plansOf(parent).some((later) => later.index > index && later.planned.has(child.id)),
    *writersBefore(task, { id }) {
      const { order, rank } = task.progress.layout;
      const ownChain = chainBefore(id, task.progress.layout);
      for (let at = (rank.get(id) ?? 0) - 1; at >= 0; at--) {
        const earlier = order[at];
        if (!earlier || !task.run.spec.nodes[earlier.node]?.writes || ownChain.has(earlier.id)) continue;
        yield { path: `${task.path}/${earlier.id}`, other: childOf(task, earlier.id) };
      }
    },
  },
  isOwnersWork: true,
};

/** A step that depends on this one may be what approves it. */
function isLast({ progress }: GraphTask, id: string): boolean {
  return !progress.layout.dependants.get(id)?.length;
}

function returnedTasks(graph: GraphTask): Task[] {
  const returns = graph.kind === "plan" ? graph.plan.returns : graph.spec.returns;
  if (returns === undefined) return graph.children;
  if (graph.kind === "plan" && isList(returns)) return repliesIn(graph);
  const named = typeof returns === "string" && stepTask(graph, returns);
  if (named) return [named];
  return [...referencesIn(returns)].flatMap(({ reference }) => stepTask(graph, reference.source) ?? []);
}

/** The earlier steps of a step's chain. An item has already waited for its own part in each. */
function chainBefore(id: string, { byId, chained }: Layout): Set<string> {
  const ids = new Set([id]);
  for (const one of ids) {
    const step = byId.get(one);
    for (const earlier of (step && chained.get(step)) ?? []) ids.add(earlier);
  }
  return ids;
}
