import type { Event } from "../../events.js";
import { isList } from "../../json.js";
import { basisOf } from "../../policy/trust.js";
import type { NodeSpec } from "../../spec.js";
import { newChild, outputOf, type Task, type TaskBase } from "../../state.js";
import { halt } from "../graph/decide.js";
import { followedAt } from "../graph/inputs.js";
import { placeOf } from "../graph/place.js";
import type { Kind } from "../kind.js";
import { writersAmong } from "../tool/write-order.js";
import { isLeftOut } from "./chains.js";

/** Its input is the list, and its spec is that of the runnable that takes each item. */
export interface EachTask extends TaskBase {
  readonly kind: "each";
  readonly spec: NodeSpec;
  /** Its items in the order in which they got their inputs. In a chain, that is not the order of the list. */
  readonly begun: Task[];
  culprit?: Task;
}

export const each: Kind<EachTask> = {
  create: (base, spec) => Object.assign(base, { kind: "each" as const, spec, begun: [] }),
  decide: decideEach,
  evolve(task, { type }) {
    if (type === "task.reopened") task.culprit = undefined;
  },
  retries: ({ children }) => children,
  madeFrom: ({ children }) => children,
  records: () => [],
  shows: () => ({}),
  children: {
    stepOf: ({ step }) => step,
    placeOf(task, { index }) {
      const place = placeOf(task);
      if (!place || !isList(task.input)) return place;
      // This runs several times for every item, and a spread that adds keys is slow in V8.
      const { graph, plan, step } = place;
      return { graph, plan, step, item: task.input[index], position: { index, total: task.input.length } };
    },
    givenTo(_, item) {
      const place = placeOf(item);
      return place ? followedAt(place).flatMap(({ children }) => children[item.index] ?? []) : [];
    },
    keptBeside: ({ children }, item) => children.filter((other) => other !== item),
    writersBefore({ parent, step, begun, children }, item) {
      if (parent?.kind !== "plan") return [];
      // The items of a chain write in the order in which they become ready, so that a slow one holds up no other.
      return step?.follows
        ? writersAmong(begun, begun.lastIndexOf(item))
        : writersAmong(children, item.index);
    },
    onBegun({ begun }, item) {
      if (item.decisions.length > 0) return;
      begun.push(item);
      // An item of a chain is created before the results that it rests on.
      if (item.step?.follows) item.basis = basisOf(item);
    },
    onEnded(task, item) {
      if (item.end?.status === "failed") task.culprit ??= item;
    },
  },
};

/** Runs one runnable for each item. An optional item that failed leaves null, and one that was left out, nothing. */
function decideEach(task: EachTask): Event[] {
  const { children, path } = task;
  if (task.culprit) return halt(task, task.culprit);
  const total = isList(task.input) ? task.input.length : 0;
  if (children.length === total && task.openChildren === 0) {
    if (children.some(({ end }) => end?.status === "cancelled")) return [];
    const value = children.filter((item) => !isLeftOut(item)).map((item) => outputOf(item) ?? null);
    return [{ type: "task.done", path, value }];
  }
  const room = (task.step?.concurrency ?? total) - task.openChildren;
  return Array.from({ length: Math.min(room, total - children.length) }, (_, offset) =>
    newChild(task, children.length + offset, { node: task.spec.name }),
  );
}
