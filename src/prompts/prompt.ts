import { digest } from "../core/digest.js";
import { flattened } from "../core/model.js";
import type { Economy } from "../core/policy/budget.js";
import type { ModelTask } from "../core/state.js";
import { batchOf } from "./agent/batch.js";
import { agentTurn } from "./agent/turn.js";
import { PromptBuilder } from "./builder.js";
import type { Conversation } from "./conversation.js";
import { leadAnswers } from "./lead/answer.js";
import { leadPlans } from "./lead/plan.js";
import { routerChooses } from "./route.js";
import { summaryOf } from "./summary.js";

export interface Prompt extends Conversation {
  readonly model: string;
  readonly builder: PromptBuilder;
}

/** A model call in full. It depends only on the journal, so it can be rebuilt and is never stored. */
export function promptOf(
  task: ModelTask,
  economy: Economy = task.economy,
  constrained = task.call?.constrained ?? false,
): Prompt {
  const { owner, role, settings, run } = task;
  const cheap = settings.cheapModel ?? run.start.cheapModel;
  const builder = new PromptBuilder(run, settings.contextTokens, economy === 2 ? 0.5 : 1, {
    summarise: cheap !== undefined,
    readMore: role === "turn",
  });
  const model = modelOf(task, economy);
  if (role === "summary") return { ...summaryOf(task, builder), model, builder };
  if (owner.kind === "router") return { ...routerChooses(owner, task, builder), model, builder };
  if (owner.kind === "agent")
    return { ...(role === "batch" ? batchOf : agentTurn)(owner, task, builder, constrained), model, builder };
  return {
    ...(role === "plan" ? leadPlans : leadAnswers)(owner, task, builder, constrained),
    model,
    builder,
  };
}

/** All that a call is sent, as one text. */
export function textOfPrompt({ system, messages, tools, schema }: Prompt): string {
  return JSON.stringify([system, messages.map(flattened), tools, schema]);
}

/** The journal keeps this in place of the prompt, which tells whether a rebuilt one is the same. */
export function digestOfPrompt(text: string): string {
  return digest(text).slice(0, 12);
}

export function modelOf({ role, settings, run }: ModelTask, economy: Economy): string {
  const cheap = settings.cheapModel ?? run.start.cheapModel;
  const own = run.start.rehearsal?.model ?? settings.model;
  return cheap !== undefined && (economy > 0 || role === "summary") ? cheap : own;
}
