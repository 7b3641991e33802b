import { conclude, fail, failLike } from "../../endings.js";
import { engineCode } from "../../errors.js";
import type { Event } from "../../events.js";
import { preview } from "../../json.js";
import { openAsk, refusalOf } from "../../policy/asks.js";
import { choiceKeyOf, recordedFor, stopAt } from "../../recording.js";
import { failureOf, type Instant, newChild, type RouterTask } from "../../state.js";
import { type Words, wordsOf } from "../../words/say.js";
import { callModel, hasTriesLeft } from "../model/decide.js";
import { isWork, picksOf, type StageResult } from "./picks.js";

/** A cascade. Each stage either settles the request or leaves a shorter list for the next. */
export function decideRouter(task: RouterTask, now: Instant): Event[] {
  const { spec, verdict } = task;
  if (task.openChildren > 0 || (task.ask && task.ask.kind !== "budget")) return [];
  const last = task.children.at(-1);
  const picks = picksOf(task);
  const pick = picks.at(-1);
  if (!last) return [newChild(task, "pick", { kind: "builtin", builtin: "pick" })];
  if (!pick) return [failLike(task, last)];
  const ask = (why: Words): Event[] => {
    const recorded = recordedFor(task, choiceKeyOf(nextWork(task)));
    const chosen = picks[0]?.choices?.find((name) => name === recorded);
    if (chosen)
      return handTo(task, chosen, { ...pick, stage: "person", reason: { code: "chosen-by-recording" } });
    if (task.run.start.rehearsal?.offline)
      return stopAt(task, `"${spec.name}" asks a person, which was not recorded.`);
    const message: Words = [{ code: "choose-member" }, why, preview(task.input ?? null, 500)];
    const schema = { type: "string", enum: picks[0]?.choices ?? [] };
    return [openAsk(task, { kind: "routing", message, value: pick.scores, schema }, spec.escalation, now)];
  };
  if (verdict?.ask.kind === "routing") {
    if (verdict.verdict !== "answered") return [fail(task, refusalOf(verdict))];
    return handTo(task, String(verdict.value), {
      ...pick,
      stage: "person",
      reason: { code: "chosen-by", by: verdict.by ?? "" },
    });
  }
  if (isWork(last)) {
    if (last.end?.status === "done") return [conclude(task, last.end.output, { summary: last.end.summary })];
    const failure = failureOf(last);
    return failure && engineCode(failure) === "declined"
      ? ask({ code: "declined-by", name: last.spec.name, cause: wordsOf(failure) })
      : [failLike(task, last)];
  }
  const stage = last.kind === "builtin" ? last.builtin : "model";
  if (pick.choice !== undefined) return handTo(task, pick.choice, pick);
  if (stage === "auction" || pick.shortlist.length === 0) return ask(pick.reason);
  // A model that fails or stays undecided leaves its list to the auction.
  const reading = last.kind === "model" ? last.reply?.reading : undefined;
  const again =
    reading?.kind === "faults" ? hasTriesLeft(task) : reading?.kind === "pick" && reading.pick.narrowed;
  if (spec.chooser && (stage === "pick" || again)) return [callModel(task, "route")];
  return [newChild(task, "auction", { kind: "builtin", builtin: "auction" })];
}

function nextWork({ path, children }: RouterTask): string {
  const earlier = children.filter(isWork).length;
  return `${path}/work${earlier > 0 ? `-${earlier + 1}` : ""}`;
}

function handTo(task: RouterTask, node: string, { stage, scores, reason, ruled }: StageResult): Event[] {
  return [
    { type: "route.chosen", path: task.path, routing: { stage, choice: node, scores, reason, ruled } },
    { type: "task.created", path: nextWork(task), node, value: task.input },
  ];
}
