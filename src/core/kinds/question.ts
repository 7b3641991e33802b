import { openAsk, refusalOf } from "../asks.js";
import { fail } from "../endings.js";
import type { Event } from "../events.js";
import { textOf } from "../json.js";
import type { Instant, QuestionTask } from "../state.js";

export function decideQuestion(task: QuestionTask, now: Instant): Event[] {
  const { verdict, path } = task;
  if (task.ask) return [];
  if (verdict?.verdict === "answered") return [{ type: "task.done", path, value: verdict.value ?? null }];
  if (verdict) return [fail(task, refusalOf(verdict))];
  const audience = { ...task.spec.questions, to: task.spec.questions?.to ?? task.run.start.requester?.id };
  return [openAsk(task, { kind: "question", message: textOf(task.input ?? ""), schema: {} }, audience, now)];
}
