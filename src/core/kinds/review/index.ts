import type { Checks, NodeSpec } from "../../spec.js";
import { misplaced, type TaskBase } from "../../state.js";
import { placeOf } from "../graph/place.js";
import type { Kind } from "../kind.js";
import { decideReview } from "./decide.js";
import { isTry, triesOf } from "./tries.js";

/** Takes the place of a runnable that has checks, and has that runnable's spec. */
export interface ReviewTask extends TaskBase {
  readonly kind: "review";
  readonly spec: NodeSpec;
  readonly checks: Checks;
}

export const review: Kind<ReviewTask> = {
  create(base, spec) {
    if (!spec.checks) throw misplaced(base);
    return Object.assign(base, { kind: "review", spec, checks: spec.checks } as const);
  },
  decide: decideReview,
  retries: ({ children }) => children,
  madeFrom: (task) => triesOf(task).slice(-1),
  records: () => [],
  shows: () => ({}),
  ahead: ({ spec }) => [spec.name],
  repeats: true,
  children: {
    roleOf: ({ spec }, created) =>
      created.kind ? undefined : created.node === spec.name ? "try" : "reviewer",
    placeOf,
    redoneBy: ({ children }, { index }) => children.slice(0, index),
    isReplaced: ({ children }, { index }) => children.slice(index + 1).some(isTry),
  },
};
