import { preview } from "../core/json.js";
import type { Place } from "../core/kinds/graph/inputs.js";
import { checksOf, isTry, reasonsAgainst, triesOf } from "../core/kinds/review/tries.js";
import { lineage, outputOf, type Task } from "../core/state.js";
import { say } from "../core/words/say.js";
import { material, type Part } from "./parts.js";
import { writesBy } from "./results.js";

/** A redo is told this much of its first result. */
const SUMMARY_LENGTH = 300;

/** Why the work is being done again. Only a summary of the first result travels, unless a check has to be met. */
export function feedbackFor(task: Task, place: Place | undefined): Part[] {
  const parts: Part[] = [];
  const attempt = lineage(task).find(isTry);
  const review = attempt?.parent;
  const previous =
    review?.kind === "review" && attempt
      ? triesOf(review).findLast(({ index }) => index < attempt.index)
      : undefined;
  if (
    previous &&
    !lineage(task)
      .slice(1, lineage(task).findIndex(isTry) + 1)
      .some(({ kind }) => kind === "agent" || kind === "team")
  ) {
    const value = { result: outputOf(previous) ?? null, reasons: reasonsAgainst(previous) };
    parts.push(
      material(
        "feedback",
        "rejected",
        [previous, ...checksOf(previous)],
        value,
        "An earlier result failed its checks. Do the work again, and meet them.",
      ),
    );
    parts.push(...writesBy([previous]));
  }
  const { redo } = task;
  if (redo) {
    const { summary, value, doubt = "" } = redo.first;
    const first = { summary: say(summary ?? preview(value, SUMMARY_LENGTH)), doubt: say(doubt) };
    parts.push(
      material(
        "feedback",
        "first-try",
        [task],
        first,
        "Your first try was doubtful. Do the task again, with care.",
      ),
    );
    parts.push(...writesBy(task.children.slice(0, redo.from)));
  }
  const doubted = place?.graph.kind === "plan" ? place.graph.redoes : undefined;
  if (place && doubted?.task === place.step.id) {
    parts.push(
      material(
        "feedback",
        "doubt",
        [place.graph],
        doubted.reason,
        "A later task doubted your first result. Do the task again, with care.",
      ),
    );
  }
  return parts;
}
