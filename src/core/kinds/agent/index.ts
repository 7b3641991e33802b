import { notify } from "../../agenda.js";
import { sum, TOKENS_PER_CALL } from "../../policy/estimate.js";
import type { Audience, Common, ModelSettings } from "../../spec.js";
import type { ModelTask, TaskBase } from "../../state.js";
import type { RunnableKind } from "../kind.js";
import { brokenLookUps } from "../look-ups.js";
import { writersAmong } from "../tool/write-order.js";
import { decideAgent } from "./decide.js";
import { leftByAgent } from "./missing.js";
import { callsOfTry, turnOf } from "./trust.js";

export interface AgentSpec extends Common, ModelSettings {
  readonly kind: "agent";
  readonly tools: readonly string[];
  /** Tools that must have succeeded before its result counts. */
  readonly requires: readonly string[];
  /** The work that it must hand back. */
  readonly declines?: string;
  readonly maxTurns: number;
  /** Present where it may put questions to the requester. */
  readonly questions?: Audience;
  /** Present where it may ask staff to take its thread over. */
  readonly handOver?: Pick<Audience, "to">;
  readonly notes?: "read" | "publish" | "both";
  /** How many items of an `each` it may be given in one model call. */
  readonly batch?: number;
}

export interface AgentTask extends TaskBase {
  readonly kind: "agent";
  readonly spec: AgentSpec;
  /** The model call that it shares with other items of its `each`. */
  batch?: ModelTask;
}

const TURNS_WITH_TOOLS = 3;

export const agent: RunnableKind<AgentTask> = {
  create: (base, spec) => Object.assign(base, { kind: "agent", spec } as const),
  decide: decideAgent,
  delegates: true,
  isModelsChoice: () => true,
  // A call that failed is part of the agent's conversation, and the model has been or will be told.
  retries: (task) =>
    brokenLookUps(task) ??
    task.children.filter(({ kind, end }) => kind === "model" || end?.status === "cancelled"),
  madeFrom: callsOfTry,
  records: () => [],
  hasOwnSummary: true,
  shows: () => ({}),
  missing: leftByAgent,
  repeats: true,
  children: {
    givenTo: (task, child) =>
      child.kind === "model" ? [] : callsOfTry(task).filter(({ index }) => index < turnOf(child)),
    givesAnswer: (_, { role }) => role === "turn",
    redoneBy: ({ children, redo }) => children.slice(0, redo?.from ?? 0),
    isReplaced: ({ redo }, { index }) => index < (redo?.from ?? 0),
    writersBefore: ({ children }, { index }) => writersAmong(children, index),
    // Once an agent's write names its resource, other agents' writes may pass it.
    onBegun: ({ run, path }) => notify(run.agenda, path),
  },
  parts: (spec) => spec.tools,
  model: (spec) => spec,
  estimate({ tools, maxTurns, instructions }, part, steps) {
    const turns = Math.min(steps ?? (tools.length > 0 ? TURNS_WITH_TOOLS : 1), maxTurns);
    const offers = sum(tools, (name) => JSON.stringify(part(name).spec.input ?? "").length);
    const stable = Math.ceil((instructions.length + offers) / 3);
    // Each turn sends all the earlier ones again.
    return (
      turns * stable + (TOKENS_PER_CALL * turns * (turns + 1)) / 2 + sum(tools, (name) => part(name).tokens)
    );
  },
};
