import { partsOf } from "../../core/kinds/index.js";
import { isRegistered } from "../../core/kinds/tool/spec.js";
import type { NodeSpec } from "../../core/spec.js";
import { nodeOf, type RunState } from "../../core/state.js";
import type { Catalog } from "../../define/catalog.js";
import { misfit } from "../../planning/fit.js";
import { typeOfSchema } from "../../planning/types.js";
import { faultOf } from "../../schemas/issues.js";
import { requiredOf } from "../../schemas/keywords.js";

/** Why today's code cannot continue a run. Only what the run may still need is looked at. */
export function bindingFaults(run: RunState, catalog: Catalog): string[] {
  const needed = new Set<string>();
  const reachable = new Set<string>();
  for (const task of run.tasks.values()) {
    if (task.end) continue;
    needed.add(task.spec.name);
    for (const name of task.rules.ahead?.(task) ?? partsOf(task.spec)) reachable.add(name);
  }
  for (const name of reachable) for (const part of partsOf(nodeOf(run.spec, name))) reachable.add(part);
  return [...new Set([...needed, ...reachable])].flatMap((name) => faultsOf(nodeOf(run.spec, name), catalog));
}

function faultsOf(pinned: NodeSpec, catalog: Catalog): string[] {
  if (isRegistered(pinned)) return [];
  const today = catalog.find(pinned.name)?.spec;
  const it = `${pinned.kind} "${pinned.name}"`;
  if (!today) return [`${it} is not defined`];
  if (today.kind !== pinned.kind) return [`${it} is now a ${today.kind}`];
  if (today.kind === "tool" && pinned.kind === "tool" && today.effect !== pinned.effect) {
    return [`${it} had the effect "${pinned.effect}" and now has "${today.effect}"`];
  }
  const functions = new Set(today.functions);
  const lost = pinned.functions.filter(
    (name) => !functions.has(name) && name !== "summary" && name !== "bid",
  );
  return [
    ...lost.map((name) => `${it} no longer has its function "${name}"`),
    ...contractFaults(it, pinned, today),
  ];
}

function contractFaults(it: string, { input: was }: NodeSpec, { input: now }: NodeSpec): string[] {
  if (!was || !now || was === now) return [];
  const added = requiredOf(now).filter((field) => !requiredOf(was).includes(field));
  if (added.length > 0)
    return [`${it} now requires the input ${added.map((field) => `"${field}"`).join(", ")}`];
  return misfit(typeOfSchema(was), typeOfSchema(now)).map(
    (issue) => `${it} has another input: ${faultOf(issue)}`,
  );
}
