import { lackOf } from "../../endings.js";
import { isBreakdown } from "../../errors.js";
import { canonical } from "../../json.js";
import { sum } from "../../policy/estimate.js";
import type { Audience, Common } from "../../spec.js";
import { failureOf, type TaskBase } from "../../state.js";
import { placeOf } from "../graph/place.js";
import type { RunnableKind } from "../kind.js";
import { decidePanel } from "./decide.js";
import { dissentersOf, roundsOf, supportersOf } from "./votes.js";

export interface PanelSpec extends Common {
  readonly kind: "panel";
  readonly members: readonly string[];
  readonly decide: "majority" | "unanimous" | "arbiter";
  /** The fields that members must agree on. By default, the whole result. */
  readonly by?: readonly string[];
  readonly arbiter?: string;
  /** 1 where members do not negotiate. */
  readonly rounds: number;
  readonly escalation: Audience;
}

export interface PanelTask extends TaskBase {
  readonly kind: "panel";
  readonly spec: PanelSpec;
}

export const panel: RunnableKind<PanelTask> = {
  create: (base, spec) => Object.assign(base, { kind: "panel", spec } as const),
  decide: decidePanel,
  // Only the last round is retried, since earlier rounds can no longer change the result.
  retries: (task) => task.children.slice(roundsOf(task).slice(0, -1).flat().length),
  madeFrom: supportersOf,
  missing: ({ children }) => children.filter((member) => isBreakdown(failureOf(member))).flatMap(lackOf),
  dissenters: dissentersOf,
  records: () => [],
  shows: () => ({}),
  children: {
    // The arbiter may be a member too. Members get the panel's own input, and it gets their proposals.
    roleOf: ({ spec, input = null }, created) =>
      !created.kind && created.node === spec.arbiter && canonical(created.value ?? null) !== canonical(input)
        ? "arbiter"
        : undefined,
    placeOf,
  },
  parts: ({ members, arbiter }) => (arbiter ? [...members, arbiter] : members),
  model: () => undefined,
  estimate: ({ rounds, members }, part) => Math.min(rounds, 2) * sum(members, (name) => part(name).tokens),
};
