import { preview } from "../core/json.js";
import type { Place } from "../core/kinds/graph/place.js";
import { checksOf, isTry, reasonsAgainst } from "../core/kinds/review/tries.js";
import { delegatorOf, lineage, outputOf, type Task } from "../core/state.js";
import { say } from "../core/words/say.js";
import { material, type Part } from "./parts.js";
import { writesBy } from "./results.js";

/** A redo is told this much of its first result. */
const SUMMARY_LENGTH = 300;

/** Why the work is being done again. Only a summary of the first result travels, unless a check has to be met. */
export function feedbackFor(task: Task, place: Place | undefined): Part[] {
  const parts: Part[] = [];
  const attempt = lineage(task).find(isTry);
  const previous = attempt?.parent?.children.slice(0, attempt.index).findLast(isTry);
  // Where the try is an agent or a team, only that hears of the checks, and not those to whom it hands work.
  if (previous && delegatorOf(task) === delegatorOf(previous)) {
    const value = { result: outputOf(previous) ?? null, reasons: reasonsAgainst(previous) };
    const heading = "An earlier result failed its checks. Do the work again, and meet them.";
    parts.push(material("feedback", "rejected", [previous, ...checksOf(previous)], value, heading));
    parts.push(...writesBy([previous]));
  }
  const { redo } = task;
  if (redo) {
    const { summary, value, doubt = "" } = redo.first;
    const first = { summary: say(summary ?? preview(value, SUMMARY_LENGTH)), doubt: say(doubt) };
    const heading = "Your first try was doubtful. Do the task again, with care.";
    parts.push(material("feedback", "first-try", [task], first, heading));
    parts.push(...writesBy(task.children.slice(0, redo.from)));
  }
  const doubted = place?.plan?.redoes;
  if (place && doubted?.task === place.step.id) {
    const heading = "A later task doubted your first result. Do the task again, with care.";
    parts.push(material("feedback", "doubt", [place.graph], doubted.reason, heading));
  }
  return parts;
}
