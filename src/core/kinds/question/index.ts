import { fail } from "../../endings.js";
import type { Event } from "../../events.js";
import { textOf } from "../../json.js";
import { openAsk, refusalOf } from "../../policy/asks.js";
import { recordLeaf } from "../../recording.js";
import type { AgentSpec } from "../../spec.js";
import type { Instant, TaskBase } from "../../state.js";
import type { Kind } from "../kind.js";

export interface QuestionTask extends TaskBase {
  readonly kind: "question";
  readonly spec: AgentSpec;
}

function decideQuestion(task: QuestionTask, now: Instant): Event[] {
  const { verdict, path } = task;
  if (task.ask) return [];
  if (verdict?.verdict === "answered") return [{ type: "task.done", path, value: verdict.value ?? null }];
  if (verdict) return [fail(task, refusalOf(verdict))];
  const audience = { ...task.spec.questions, to: task.spec.questions?.to ?? task.run.start.requester?.id };
  return [openAsk(task, { kind: "question", message: textOf(task.input ?? ""), schema: {} }, audience, now)];
}

export const question: Kind<QuestionTask> = {
  create: (base, spec) => Object.assign(base, { kind: "question", spec } as const),
  decide: decideQuestion,
  retries: () => [],
  madeFrom: () => [],
  isReplayed: true,
  records: (task, kept) => recordLeaf(task, kept),
  hasOwnSummary: true,
  shows: () => ({}),
};
