import { attachmentsIn, handleOf } from "../core/attachments.js";
import { asGuarded } from "../core/framing.js";
import { type Json, textOf } from "../core/json.js";
import { isLeftOut } from "../core/kinds/each/chains.js";
import { needsOf } from "../core/kinds/graph/inputs.js";
import { type Place, placeOf, plansAbove } from "../core/kinds/graph/place.js";
import { readBy } from "../core/kinds/graph/steps.js";
import { isArbiter, isOnPanel, listed, proposalsBefore } from "../core/kinds/panel/votes.js";
import { isReviewer, isTry } from "../core/kinds/review/tries.js";
import { constraintsOf, goalOf, plansOf } from "../core/kinds/team/planned.js";
import { answersRequest, earlierReplies, plannedTaskOf, returnedIds } from "../core/kinds/team/replies.js";
import { editedUnder, neededBy } from "../core/kinds/tool/edits.js";
import { isDoubtful } from "../core/policy/trust.js";
import { failureOf, lineage, nodeOf, type Task } from "../core/state.js";
import { dataBlock, type Material } from "./builder.js";
import { bullets, paragraphs } from "./conversation.js";
import { feedbackFor } from "./feedback.js";
import { memoryParts } from "./memory.js";
import { material, type Part, remark } from "./parts.js";
import { EDITED, editsIn, lookedUp, viewOfInput, withItems, writesBy } from "./results.js";
import { threadParts, withdrawnBefore } from "./thread.js";

/** What an agent or a lead is told: its plans' goals and constraints, its task and its inputs. A lone request goes as is. */
export function partsOfBrief(task: Task, input: Json = task.input ?? null): Part[] {
  const parts = unguardedParts(task, input);
  if (!lineage(task).some(({ rewritten }) => rewritten)) return parts;
  return parts.map((part) => {
    if (!isResult(part)) return part;
    const value = asGuarded(task, textOf(part.value));
    if (value === textOf(part.value)) return part;
    return {
      ...part,
      value,
      text: part.text.replace(dataBlock(part.id, part.value), () => dataBlock(part.id, value)),
    };
  });
}

/** What other tasks have made and this one is shown beside its input, before any guard. */
export function resultsShownTo(task: Task, input: Json): Material[] {
  return unguardedParts(task, input).filter(isResult);
}

function isResult(part: Part): part is Material {
  return "value" in part && ["result", "proposals", "feedback"].includes(part.kind);
}

function unguardedParts(task: Task, input: Json): Part[] {
  const place = placeOf(task);
  const own = taskFor(task, place);
  const framing = [...memoryParts(task), ...threadParts(task), ...goalFor(task, input), ...own];
  const rest = [...(place ? resultsFor(place) : []), ...proposalsFor(task), ...feedbackFor(task, place)];
  const given = [...lookedUp(task), ...teamWritesFor(task)];
  return [
    ...given,
    ...framing,
    ...inputFor(task, place, input, framing.length + given.length === 0),
    ...filesFor(task, input),
    ...rest,
    ...editsFor(task),
    ...othersFor(task),
    ...withdrawnBefore(task),
  ];
}

/** A member that words the answer must know what the team has done. So must one that could do it again. */
function teamWritesFor(task: Task): Part[] {
  const planned = plannedTaskOf(task);
  if (!planned) return [];
  const { plan, parent: team } = planned.parent;
  const answers = returnedIds(plan).includes(planned.id);
  const mayRepeat = task.spec.writes && planned.step?.input === "$input";
  const writes = answers || mayRepeat || team.spec.lookUps ? writesBy(plansOf(team), planned.createdSeq) : [];
  // A member that sees only others' results might take them as proof that a write was made.
  const mayAssume = answers && team.spec.writes && planned.step?.needs.length;
  return writes.length === 0 && mayAssume ? [remark("result", team, NO_WRITES)] : writes;
}

/** Its input may still say what was asked for, where an approver has since changed the call. */
function editsFor(task: Task): Part[] {
  const before = task.run.hasEdits ? lineage(task).flatMap(neededBy) : [];
  const edits = editsIn(before);
  return edits.length > 0 ? [material("result", "edits", editedUnder(before), edits, EDITED)] : [];
}

export const NO_WRITES = "No write has been made so far.";

/** Who else has the request, so that a member hands back only what nobody has. */
function othersFor(task: Task): Part[] {
  const planned = answersRequest(task) ? plannedTaskOf(task) : undefined;
  if (!planned) return [];
  const graph = planned.parent;
  const beside = graph.plan.tasks
    .filter(({ task_id, assignee }) => {
      const { kind, writes } = nodeOf(task.run.spec, assignee);
      return task_id !== planned.id && (writes || kind === "agent");
    })
    .map(({ assignee, description }) => (description ? `${assignee} (${description})` : assignee));
  const others = [...earlierReplies(graph).map(({ spec }) => `${spec.name} (done)`), ...beside];
  const own = asGuarded(task, planned.step?.description ?? "");
  const words =
    others.length > 0 &&
    `Others see to these parts: ${others.join(", ")}. Do, and speak of, only yours${own ? `: ${own}` : "."}`;
  return words ? [remark("task", graph, words)] : [];
}

/** A plan with no goal has the request for one. A member that is handed the request's own words needs no other. */
function goalFor(task: Task, handed: Json): Part[] {
  const plans = plansAbove(task);
  const [nearest] = plans;
  if (!nearest) return [];
  const goal = asGuarded(task, goalOf(nearest));
  const request = nearest.parent.input;
  const constraints = constraintsOf(plans).flatMap((one) => asGuarded(task, one) || []);
  const words = paragraphs(
    goal &&
      !(typeof request === "string" && handed === asGuarded(task, request)) &&
      `Goal of the team: ${goal}`,
    bullets("Constraints:", constraints),
  );
  return [{ kind: "goal", from: plans.map(({ path }) => path), words }];
}

function taskFor(task: Task, place: Place | undefined): Part[] {
  const description = asGuarded(task, place?.step.description ?? "");
  const role = isReviewer(task)
    ? "Review the output that was made from this input."
    : isArbiter(task) && "Decide between these proposals.";
  const words = role
    ? paragraphs(role, description && `The task was: ${description}`)
    : description && `Your task: ${description}`;
  return words ? [remark("task", place?.graph ?? task, words)] : [];
}

/** Input from other tasks is marked as data. Input from the requester or a caller is an instruction. */
function inputFor(task: Task, place: Place | undefined, input: Json, standsAlone: boolean): Part[] {
  if (input === null) return [];
  const from = sourcesOfInput(task, place);
  const heading = from.some(isDoubted) ? "This input is doubtful:" : undefined;
  const whole = material("input", "input", from, viewOfInput(task, input), heading);
  const fromTasks =
    isReviewer(task) ||
    isArbiter(task) ||
    (place &&
      ((place.step.needs.length > 0 && place.step.input !== "$input") ||
        place.item !== undefined ||
        typeof input !== "string"));
  if (fromTasks) return [whole];
  return [{ ...whole, text: standsAlone && typeof input === "string" ? input : `Request: ${textOf(input)}` }];
}

function filesFor(task: Task, input: Json): Part[] {
  const from = [task.run.spec.root];
  return attachmentsIn(task.run, input).map((file, index): Part => {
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
  const proposals = isArbiter(task) ? proposalsBefore(task) : [];
  if (!place) return [parent ?? task, ...own, ...proposals];
  const named = namedBy(place);
  const needs = needsOf(place).filter((need) => !place.plan || named.has(nameOf(need)));
  return [place.graph, ...needs, ...own, ...proposals];
}

function namedBy({ step }: Place): Set<string> {
  // A lone task that waits for a result to decide whether it runs is usually there to act on it, and is shown it.
  const read = readBy(step.each === undefined ? { input: step.input } : step);
  return new Set([...read.map(({ source }) => source), ...(step.follows ?? [])]);
}

/** An item of an `each` goes by its step's name. */
function nameOf({ step, id }: Task): string {
  return step?.id ?? id;
}

function isDoubted(task: Task): boolean {
  return task.end?.status === "done" && isDoubtful(task, task.confidence);
}

/** A result that the input already draws on travels only by the fields that it names. */
function resultsFor(place: Place): Part[] {
  const named = namedBy(place);
  return needsOf(place).flatMap((need): Part[] => {
    const failure = failureOf(need);
    const it = `${nameOf(need)} (${need.spec.name})`;
    if (failure)
      return [remark("result", need, `The result of ${it} is missing: it failed as "${failure.code}".`)];
    if (isLeftOut(need)) return [remark("result", need, `${it} was skipped, and has no result.`)];
    if (need.end?.status !== "done" || !place.plan || named.has(nameOf(need))) return [];
    const heading = `Result of ${it}${isDoubted(need) ? ", which is doubtful" : ""}:`;
    return [material("result", nameOf(need), [need], withItems(need), heading)];
  });
}

function proposalsFor(task: Task): Part[] {
  const member = lineage(task).find(isOnPanel);
  if (!member || isArbiter(member) || task.parent?.kind === "agent") return [];
  const proposals = proposalsBefore(member);
  const heading = `You are "${member.spec.name}". The panel does not agree yet. Weigh these proposals, then keep or revise yours. Decline to refuse further rounds.`;
  return proposals.length > 0
    ? [material("proposals", "proposals", proposals, listed(proposals), heading)]
    : [];
}
