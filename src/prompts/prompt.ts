import { digest } from "../core/digest.js";
import { textOf } from "../core/json.js";
import { flattened, textOfParts, userMessage } from "../core/model.js";
import type { Economy } from "../core/policy/budget.js";
import type { ModelTask } from "../core/state.js";
import { batchOf } from "./agent/batch.js";
import { agentTurn } from "./agent/turn.js";
import { dataBlock, headOf, PromptBuilder } from "./builder.js";
import { type Conversation, DATA_RULE, faulty, paragraphs } from "./conversation.js";
import { leadAnswers } from "./lead/answer.js";
import { leadPlans } from "./lead/plan.js";
import { routerChooses } from "./route.js";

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

const SUMMARISE =
  "Summarise the data in at most 150 words, in its own language. Keep ids, numbers, names and conclusions exact. Say what else it holds, so that a reader knows what to look up.";

/** The model call that summarises a value which is too long for a prompt. It sees only that value. */
function summaryOf(task: ModelTask, builder: PromptBuilder): Conversation {
  const whole = textOf(task.input ?? null);
  const head = headOf(whole, builder.budget * builder.share * 0.8);
  const partial = head.length < whole.length ? `(Of its first ${head.length} characters.) ` : "";
  return {
    system: builder.note("instructions", [], paragraphs(SUMMARISE, DATA_RULE)),
    messages: [userMessage(builder.note("input", [task.owner.path], dataBlock("source", head)))],
    tools: [],
    streams: false,
    async read(reply) {
      const text = textOfParts(reply.parts).trim();
      return text === ""
        ? faulty("It was empty.")
        : { reading: { kind: "result", status: "done" }, value: partial + text };
    },
  };
}
