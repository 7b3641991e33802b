import { fail } from "../../endings.js";
import type { Event } from "../../events.js";
import { textOf } from "../../json.js";
import { openAsk, refusalOf } from "../../policy/asks.js";
import { recordLeaf } from "../../recording.js";
import type { AgentSpec } from "../../spec.js";
import type { Instant, TaskBase } from "../../state.js";
import { outputOf } from "../../state.js";
import type { Unfinished } from "../../thread/earlier.js";
import type { Kind } from "../kind.js";

export interface QuestionTask extends TaskBase {
  readonly kind: "question";
  readonly spec: AgentSpec;
  /** The work in its thread that was unfinished when the reply came. */
  unfinished?: readonly Unfinished[];
}

function decideQuestion(task: QuestionTask, now: Instant): Event[] {
  const { verdict, path } = task;
  if (task.ask) return [];
  // In a thread, the runtime adds what is unfinished.
  const type = task.run.replies.includes(task) ? "task.concluded" : "task.done";
  if (verdict?.verdict === "answered") return [{ type, path, value: verdict.value ?? null }];
  if (verdict) return [fail(task, refusalOf(verdict))];
  const audience = { ...task.spec.questions, to: task.spec.questions?.to ?? task.run.start.requester?.id };
  return [openAsk(task, { kind: "question", message: textOf(task.input ?? ""), schema: {} }, audience, now)];
}

export const question: Kind<QuestionTask> = {
  create: (base, spec) => Object.assign(base, { kind: "question", spec } as const),
  decide: decideQuestion,
  evolve(task, event) {
    if (event.type === "task.done") task.unfinished = event.unfinished;
    const isReply = event.type === "ask.closed" ? event.said : event.type === "task.done" && event.unfinished;
    if (isReply && !task.run.replies.includes(task)) task.run.replies.push(task);
  },
  retries: () => [],
  madeFrom: () => [],
  isReplayed: true,
  records: (task, kept) =>
    recordLeaf(task, kept, task.unfinished && { output: outputOf(task), unfinished: task.unfinished }),
  hasOwnSummary: true,
  shows: () => ({}),
};
