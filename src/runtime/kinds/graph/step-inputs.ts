import { copy, isList, type Json, preview, toJson } from "../../../core/json.js";
import { isLeftOut } from "../../../core/kinds/each/chains.js";
import { followedAt, holdsAt, resolveAt, sourceAt, templateOf } from "../../../core/kinds/graph/inputs.js";
import type { Place } from "../../../core/kinds/graph/place.js";
import { sourceIn, stepTask } from "../../../core/kinds/team/planned.js";
import { unboundOf } from "../../../core/kinds/tool/spec.js";
import { parseReference } from "../../../core/references.js";
import { MAX_ITEMS, type StepFunction } from "../../../core/spec.js";
import { childOf, type FlowTask, type Task } from "../../../core/state.js";
import type { FlowContext } from "../../../define/flow.js";
import type { RunContext, Runnable } from "../../../define/runnable.js";
import { validate } from "../../../schemas/schema.js";
import { failWith } from "../../../tools/failures.js";
import { codeFor } from "../../members.js";
import type { Services } from "../../services.js";
import { contextOf, invoke } from "../../user-code.js";

/** Each result is copied only if it is read, so that a step pays for no more than it uses. */
function seenBy(names: readonly string[], lookUp: (name: string) => Json | undefined): object {
  const seen = {};
  for (const name of names) {
    const value = lookUp(name);
    if (value === undefined) continue;
    let own: Json | undefined;
    const get = (): Json => (own ??= copy(value));
    Object.defineProperty(seen, name, { enumerable: true, configurable: true, get });
  }
  return seen;
}

function within(graph: Task, context: RunContext): FlowContext {
  const ranWith = (task: Task): Json =>
    task.kind === "each" ? task.children.filter(isDone).map(ranWith) : unboundOf(task);
  const isDone = ({ end }: Task): boolean => end?.status === "done";
  const inputOf = (step: string): Json | undefined => {
    const task = childOf(graph, step);
    return task && isDone(task) ? copy(ranWith(task)) : undefined;
  };
  return { ...context, inputOf };
}

function callAt(
  { catalog }: Pick<Services, "catalog">,
  place: Place,
  option: StepFunction,
  context: RunContext,
): unknown {
  const seen = seenBy(["input", "item", ...place.step.needs], (name) => sourceAt(place, name));
  const flow = catalog.get(place.graph.spec.name);
  return invoke(flow, `steps.${place.step.id}.${option}`, seen, within(place.graph, context));
}

/** Whether a step's `when` holds, or for one of its items, its `where`. */
export function holds(services: Pick<Services, "catalog">, place: Place, context: RunContext): unknown {
  const option = place.position ? "where" : "when";
  const condition = place.step[option];
  if (place.step.functions?.includes(option)) return callAt(services, place, option, context);
  if (condition === undefined) return true;
  return (
    holdsAt(place, condition) ??
    failWith("missing-input", `The condition ${condition} reads a field that is missing.`)
  );
}

/** In a plan, a task that cannot do without a result which a condition left out is left out too. */
function readsLeftOut({ graph }: Place, absent: readonly string[]): boolean {
  return (
    graph.kind === "plan" &&
    absent.every((text) => isLeftOut(stepTask(graph, parseReference(text)?.source ?? "")))
  );
}

/** Nothing, where the step is left out. */
export async function itemsAt(
  services: Pick<Services, "catalog">,
  place: Place,
  context: RunContext,
): Promise<Json | undefined> {
  const { each, id } = place.step;
  const [followed] = followedAt(place);
  if (followed)
    return followedAt(place).some(({ end }) => end?.status === "skipped") ? undefined : followed.input;
  if (typeof each === "string" && readsLeftOut(place, [each])) return undefined;
  const what = `The items of "${id}"`;
  const items =
    typeof each === "string"
      ? resolveAt(place, each).value
      : toJson(await callAt(services, place, "items", context), what);
  if (items === undefined) failWith("missing-input", `${what} come from ${each}, which is missing.`);
  if (!isList(items)) failWith("bad-input", `${what} must be a list, not ${preview(items, 60)}.`);
  if (items.length > MAX_ITEMS)
    failWith("too-large", `${what} number ${items.length}. The limit is ${MAX_ITEMS}.`);
  return items;
}

/** Nothing, where the step is left out. */
export async function inputAt(
  services: Pick<Services, "catalog">,
  task: Task,
  place: Place,
  context: RunContext,
): Promise<Json | undefined> {
  if (place.step.functions?.includes("input")) {
    return toJson(await callAt(services, place, "input", context), `The input of "${place.step.id}"`);
  }
  const { value, absent } = resolveAt(place, templateOf(task, place));
  if (absent.length === 0) return value ?? null;
  // A missing result is allowed only if the schema says so, or if the task is an agent, which is told of it.
  const { code } = codeFor(services, task.spec);
  const tolerates = code.input
    ? value !== undefined && (await validate(task.spec.input, value)).ok
    : task.spec.kind === "agent";
  const isDefaultJoin = place.step.input === undefined && value !== undefined && !code.input;
  if (tolerates || isDefaultJoin) return value ?? null;
  if (readsLeftOut(place, absent)) return undefined;
  failWith("missing-input", `"${task.spec.name}" needs ${absent.join(", ")}, which is missing.`);
}

export async function returnedBy(task: FlowTask, flow: Runnable): Promise<Json> {
  const seen = seenBy(["input", ...task.spec.steps.map(({ id }) => id)], (name) => sourceIn(task, name));
  return toJson(
    await invoke(flow, "returns", seen, within(task, contextOf(task))),
    `The output of "${flow.name}"`,
  );
}
