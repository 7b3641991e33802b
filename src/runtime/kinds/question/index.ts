import { isProse, type Json, textOf } from "../../../core/json.js";
import { lineage, type QuestionTask, type Task } from "../../../core/state.js";
import { codeFor } from "../../members.js";
import type { Services } from "../../services.js";
import { contextOf, guarded } from "../../user-code.js";

/** The requester reads a question as they read an answer, so it passes the same output guards, innermost first. */
export async function guardedQuestion(
  services: Pick<Services, "catalog">,
  question: QuestionTask,
): Promise<Json> {
  let text = textOf(question.input ?? "");
  const guarding = question.spec.questions?.to === undefined ? lineage(question).filter(guardsText) : [];
  for (const task of guarding)
    text = textOf(await guarded(codeFor(services, task.spec), "output", text, contextOf(task)));
  return text;
}

/** A guard that was written for structured output cannot be given a sentence. A flow with no schema may give anything. */
function guardsText({ kind, spec }: Task): boolean {
  if (kind !== spec.kind || !spec.functions.includes("guards.output")) return false;
  return (
    isProse(spec.output) && (kind === "agent" || spec.output !== undefined || ("lead" in spec && !!spec.lead))
  );
}
