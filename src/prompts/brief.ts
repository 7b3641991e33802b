import { attachmentsIn, handleOf } from "../core/attachments.js";
import { needsOf, type Place, placeOf } from "../core/inputs.js";
import { type Json, preview, textOf } from "../core/json.js";
import type { Shown } from "../core/model.js";
import { constraintsOf, goalOf } from "../core/planned.js";
import { referencesIn } from "../core/references.js";
import { failureOf, lineage, outputOf, type Task, unboundOf } from "../core/state.js";
import { checksOf, isReviewer, isTry, reasonsAgainst, triesOf } from "../core/tries.js";
import { isDoubtful } from "../core/trust.js";
import { isArbiter, listed, proposalsOf, roundsOf } from "../core/votes.js";
import { writesUnder } from "../core/writes.js";
import { bullets, paragraphs } from "./conversation.js";
import { dataBlock, type Material, type Sheet, tokensIn } from "./sheet.js";

/** Words that are always shown whole, or material that may go by reference. */
export type Part = Words | Material;
type Words = {
  readonly kind: Shown["kind"];
  readonly from: readonly string[];
  readonly words: string | false;
};

/** A redo is told this much of its first result. */
const SUMMARY_LENGTH = 300;

/**
 * All that an agent or a lead is told of its work: the goal and constraints of the plans above it,
 * its own task, and the results that it depends on. A request that stands alone is passed as it is.
 */
export function partsOfBrief(task: Task, input: Json = task.input ?? null): Part[] {
  const place = placeOf(task);
  const own = taskFor(task, place);
  const framing = [...historyFor(task), ...goalFor(task, own.length > 0 ? input : null), ...own];
  const rest = [...(place ? resultsFor(place) : []), ...proposalsFor(task), ...feedbackFor(task, place)];
  return [
    ...framing,
    ...inputFor(task, place, input, framing.length === 0),
    ...filesFor(task, input),
    ...rest,
  ];
}

export function writeBrief(sheet: Sheet, parts: readonly Part[], room: number): string {
  const words = parts
    .filter((part) => "words" in part)
    .map(({ kind, from, words }) => sheet.note(kind, from, words));
  const materials = parts.filter((part) => "value" in part);
  const shown = sheet.showAll(materials, room - tokensIn(paragraphs(...words)));
  // Materials that were referred to together have left gaps, so only then is their order given up.
  if (shown.length !== materials.length) return paragraphs(...words, ...shown);
  return paragraphs(...parts.map((part) => ("words" in part ? part.words : shown[materials.indexOf(part)])));
}

export function material(
  kind: Shown["kind"],
  id: string,
  from: readonly Task[],
  value: Json,
  heading?: string,
): Material {
  const text = [heading, dataBlock(id, value)].filter(Boolean).join("\n");
  return { id, kind, from: from.map(({ path }) => path), value, text, label: heading?.replace(/:$/, "") };
}

/** Only those who hear the request first hand hear what came before it. */
function historyFor(task: Task): Part[] {
  const { history = [] } = task.run.start;
  const delegated = lineage(task).some(
    (above) => above !== task && (above.kind === "agent" || above.kind === "team"),
  );
  if (delegated) return [];
  return history.map((exchange, index) =>
    material(
      "history",
      `earlier-${index + 1}`,
      [],
      exchange,
      index === 0 ? "Earlier in this conversation:" : undefined,
    ),
  );
}

/** A plan with no goal has the request for one. A member that is handed the request need not read it twice. */
function goalFor(task: Task, handed: Json): Part[] {
  const plans = lineage(task).filter((above) => above.kind === "plan");
  const [nearest] = plans;
  if (!nearest) return [];
  const goal = goalOf(nearest);
  const words = paragraphs(
    goal && goal !== handed && `Goal of the team: ${goal}`,
    bullets("Constraints:", constraintsOf(plans)),
  );
  return [{ kind: "goal", from: plans.map(({ path }) => path), words }];
}

function taskFor(task: Task, place: Place | undefined): Part[] {
  const description = place?.step.description;
  const role = isReviewer(task)
    ? "Review the output that was made from this input."
    : isArbiter(task) && "Decide between these proposals.";
  const words = role
    ? paragraphs(role, description && `The task was: ${description}`)
    : description && `Your task: ${description}`;
  return words ? [{ kind: "task", from: [place?.graph.path ?? task.path], words }] : [];
}

/** An input that came from other tasks is data. One from the requester or a caller says what to do. */
function inputFor(task: Task, place: Place | undefined, input: Json, standsAlone: boolean): Part[] {
  if (input === null) return [];
  const from = sourcesOfInput(task, place);
  const whole = material(
    "input",
    "input",
    from,
    input,
    from.some(isDoubted) ? "This input is doubtful:" : undefined,
  );
  const fromTasks =
    isReviewer(task) ||
    isArbiter(task) ||
    (place && (place.step.needs.length > 0 || typeof input !== "string"));
  if (fromTasks) return [whole];
  return [{ ...whole, text: standsAlone && typeof input === "string" ? input : `Request: ${textOf(input)}` }];
}

/** A router chooses by the request's words, and needs no file's contents for that. */
function filesFor(task: Task, input: Json): Part[] {
  const from = [task.run.spec.root];
  return (task.kind === "router" ? [] : attachmentsIn(task.run, input)).map((file, index): Part => {
    const handle = handleOf(file.name);
    if (file.text === undefined)
      return { kind: "file", from, words: `${handle} could not be read. ${file.unread}` };
    const value = file.title === undefined ? file.text : `${file.title}\n${file.text}`;
    return { ...material("file", `file-${index + 1}`, [], value, `${handle}:`), from, label: handle };
  });
}

function sourcesOfInput(task: Task, place: Place | undefined): Task[] {
  const { parent } = task;
  const own = parent && isReviewer(task) ? parent.children.slice(0, task.index).filter(isTry).slice(-1) : [];
  const proposals = parent?.kind === "panel" && isArbiter(task) ? proposalsOf(parent) : [];
  if (!place) return [parent ?? task, ...own, ...proposals];
  const named = namedBy(place);
  const needs = needsOf(place).filter(({ id }) => place.graph.kind === "flow" || named.has(id));
  return [place.graph, ...needs, ...own, ...proposals];
}

function namedBy({ step }: Place): Set<string> {
  return new Set(
    [...referencesIn([step.input ?? null, step.each ?? null])].map(({ reference }) => reference.source),
  );
}

function isDoubted(task: Task): boolean {
  return task.end?.status === "done" && isDoubtful(task, task.confidence);
}

/** A result that the input already draws on travels only by the fields that it names. */
function resultsFor(place: Place): Part[] {
  const named = namedBy(place);
  return needsOf(place).flatMap((need): Part[] => {
    const output = outputOf(need);
    const failure = failureOf(need);
    const it = `${need.id} (${need.spec.name})`;
    if (failure)
      return [
        {
          kind: "result",
          from: [need.path],
          words: `The result of ${it} is missing: it failed as "${failure.code}".`,
        },
      ];
    if (need.end?.status === "skipped")
      return [{ kind: "result", from: [need.path], words: `${it} was skipped, and has no result.` }];
    if (output === undefined || place.graph.kind === "flow" || named.has(need.id)) return [];
    return [
      material(
        "result",
        need.id,
        [need],
        output,
        `Result of ${it}${isDoubted(need) ? ", which is doubtful" : ""}:`,
      ),
    ];
  });
}

function proposalsFor(task: Task): Part[] {
  const seat = lineage(task).find(({ parent }) => parent?.kind === "panel");
  const panel = seat?.parent;
  if (!seat || panel?.kind !== "panel" || isArbiter(seat) || task.parent?.kind === "agent") return [];
  const proposals = proposalsOf(
    panel,
    roundsOf(panel).findIndex((round) => round.includes(seat)),
  );
  const heading = `You are "${seat.spec.name}". The panel does not agree yet. Weigh these proposals, then keep or revise yours. Decline to refuse further rounds.`;
  return proposals.length > 0
    ? [material("proposals", "proposals", proposals, listed(proposals), heading)]
    : [];
}

/** Why the work is being done again. Only a summary of the first result travels, unless a check has to be met. */
function feedbackFor(task: Task, place: Place | undefined): Part[] {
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
    const first = { summary: summary ?? preview(value, SUMMARY_LENGTH), doubt };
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

export function writesBy(tasks: readonly Task[]): Part[] {
  const writes = tasks.flatMap(writesUnder);
  const value = writes.map((write) => {
    const input = unboundOf(write);
    return [write.spec.name, textOf(input).length > 500 ? preview(input, 500) : input];
  });
  return writes.length > 0
    ? [material("result", "writes", writes, value, "Writes already made, which must not be made again:")]
    : [];
}
