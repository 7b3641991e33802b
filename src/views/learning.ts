import type { Event } from "../core/events.js";
import { isObject, type Json, preview, textOf } from "../core/json.js";
import { employerOf, resultOf } from "../core/records.js";
import type { Task } from "../core/state.js";

/** What a commit teaches. */
export type Lesson =
  | {
      readonly type: "result";
      readonly kind: string;
      readonly member: string;
      readonly result: "good" | "bad";
    }
  | { readonly type: "example"; readonly router: string; readonly text: string; readonly label: string };

/** Only the start of a request is routed on, or learned from. */
const REQUEST_LENGTH = 2000;

/** A request's words: itself, its `text` field, or else its JSON. */
export function requestText(input: Json): string {
  return preview(
    isObject(input) && typeof input.text === "string" ? input.text : textOf(input),
    REQUEST_LENGTH,
  );
}

export function lessonsOf(task: Task, event: Event): Lesson[] {
  if (
    event.type === "route.corrected" ||
    (event.type === "route.chosen" && event.routing.stage === "person")
  ) {
    const label = event.type === "route.corrected" ? event.member : (event.routing.choice ?? "");
    return [{ type: "example", router: task.spec.name, text: requestText(task.input ?? null), label }];
  }
  const ended = event.type === "task.done" || event.type === "task.failed" || event.type === "task.skipped";
  const kind = ended ? employerOf(task) : undefined;
  const result = kind === undefined ? undefined : resultOf(task);
  return kind !== undefined && result ? [{ type: "result", kind, member: task.spec.name, result }] : [];
}
