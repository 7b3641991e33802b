/** The table of kinds. To add one, see docs/architecture.md. */

import type { ModelSettings } from "../spec.js";
import { type AgentSpec, type AgentTask, agent } from "./agent/index.js";
import { type BuiltinTask, builtin } from "./builtin/index.js";
import { type EachTask, each } from "./each/index.js";
import { type FlowSpec, type FlowTask, flow, type PlanTask, plan } from "./graph/index.js";
import type { Kind, NodeRules, RunnableKind } from "./kind.js";
import { type ModelTask, model } from "./model/index.js";
import { type PanelSpec, type PanelTask, panel } from "./panel/index.js";
import { type QuestionTask, question } from "./question/index.js";
import { type ReviewTask, review } from "./review/index.js";
import { type RouterSpec, type RouterTask, router } from "./router/index.js";
import { type TeamSpec, type TeamTask, team } from "./team/index.js";
import { type ToolSpec, type ToolTask, tool } from "./tool/index.js";
import { type WaitSpec, type WaitTask, wait } from "./wait/index.js";

export type * from "./agent/index.js";
export type * from "./builtin/index.js";
export type * from "./each/index.js";
export type * from "./graph/index.js";
export type * from "./model/index.js";
export type * from "./panel/index.js";
export type * from "./question/index.js";
export type * from "./review/index.js";
export type * from "./router/index.js";
export type * from "./team/index.js";
export type * from "./tool/index.js";
export type * from "./wait/index.js";

/** What users define. */
export type NodeSpec = ToolSpec | AgentSpec | FlowSpec | TeamSpec | PanelSpec | RouterSpec | WaitSpec;

/** The tasks that call a model. */
export type Caller = AgentTask | TeamTask | RouterTask;
export type GraphTask = FlowTask | PlanTask;
export type Attempted = ToolTask | ModelTask;
export type Task =
  Attempted | Caller | GraphTask | QuestionTask | WaitTask | EachTask | BuiltinTask | ReviewTask | PanelTask;
export type TaskKind = Task["kind"];

type Table = {
  readonly [Own in Task as Own["kind"]]: Own["kind"] extends NodeSpec["kind"] ? RunnableKind<Own> : Kind<Own>;
};

export const KINDS: Table = {
  tool,
  model,
  question,
  wait,
  agent,
  team,
  flow,
  plan,
  each,
  builtin,
  review,
  panel,
  router,
};

/** The runnables that a node names. */
export function partsOf(node: NodeSpec): readonly string[] {
  const rules: NodeRules<NodeSpec> = KINDS[node.kind];
  return [...rules.parts(node), ...Object.values(node.lookUps ?? {}), ...(node.checks?.reviewers ?? [])];
}

/** The settings of the model that a node itself calls, if it calls one. */
export function modelSettingsOf(node: NodeSpec): ModelSettings | undefined {
  const rules: NodeRules<NodeSpec> = KINDS[node.kind];
  return rules.model(node);
}

export function embeddingsOf(node: NodeSpec): string | undefined {
  const rules: NodeRules<NodeSpec> = KINDS[node.kind];
  return rules.embeddings?.(node);
}
