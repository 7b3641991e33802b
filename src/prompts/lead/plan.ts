import { isObject, isProse, type Json, leavesOf, preview } from "../../core/json.js";
import { placeOf, plansAbove } from "../../core/kinds/graph/place.js";
import { constraintsOf, GOAL_LENGTH, unfinishedOf } from "../../core/kinds/team/planned.js";
import { needsReplan, plansLeft } from "../../core/kinds/team/rounds.js";
import { type Checked, textOfParts } from "../../core/model.js";
import { DEFAULT_LIMITS, readsDescription, writtenOutput } from "../../core/spec.js";
import type { ModelTask, TeamTask } from "../../core/state.js";
import { hasEarlier } from "../../core/thread/earlier.js";
import { earlierHeardBy, withdrawable } from "../../core/thread/listening.js";
import { readJson } from "../../models/read-json.js";
import type { PlanContext } from "../../planning/check.js";
import { sameWork } from "../../planning/compare.js";
import { nextPlanContext } from "../../planning/context.js";
import { isPlain, planSchema } from "../../planning/reply-schema.js";
import { describeSchema } from "../../schemas/describe.js";
import { partsOfBrief } from "../brief.js";
import { type PromptBuilder, tokensIn } from "../builder.js";
import {
  bullets,
  type Conversation,
  correctionsBefore,
  DATA_RULE,
  faulty,
  paragraphs,
  roomAfter,
} from "../conversation.js";
import { dateFor } from "../date.js";
import { writeBrief } from "../parts.js";
import { openingOf } from "../thread.js";
import { adviceFor, guidanceFor, plansBefore, saidByPeople, statusTable } from "./status.js";
import { readWithdrawal, WITHDRAW } from "./withdraw.js";

const PREAMBLE = '"goal":one sentence,"constraints":[quoted from the request, often none],';

function shapeOf(plain: boolean, tasksOnly: boolean): string {
  const input = plain ? '"$input","answers":true' : 'its input,"answers":false';
  const task = `{"task_id":"t1","assignee":a member,"description":what an agent is to do,"input":${input}}`;
  return `Reply with JSON only:\n{${tasksOnly ? "" : PREAMBLE}"tasks":[${task}]}\n${plain ? PLAIN : FULL}`;
}

const MORE = `- To see results before you plan the rest, add "more":true.`;

/** For a team through which only words pass. */
const PLAIN = `- "$input" is the request and "$t1" that task's result. Tasks run in parallel, unless "depends_on" says otherwise.
- Replies with "answers":true go to the requester as they are. With none, you write the answer.
${MORE}`;

const FULL = `- In an input, the whole string "$input" is the request and "$t1" that task's result; add a dot and a name for a field. "$t1.*.x" is that field of every item. Never make up a value that a task has yet to return.
- A member sees only the goal, the constraints, its own task and the results of the ids in its "depends_on".
- Tasks run in parallel unless they depend on each other. Writes run in the order listed.
- "each", a reference to a list, runs a task for every "$item". A later task with the same "each" reads that item's result as "$t2.@".
- "when" skips a task, and "where" an item, unless that reference is true; "!" in front means not. "optional":true lets the plan go on if the task fails.
- "answers":true makes a task's output the whole answer. Otherwise you write the answer afterwards.
${MORE} Do so whenever you cannot yet plan all that the request asks for.`;

const PLAN_ON =
  "Plan only what remains. Finished tasks are kept: refer to them by id, and do not repeat them. If nothing more is needed or can be done, give no tasks.";

export function leadPlans(
  team: TeamTask,
  call: ModelTask,
  builder: PromptBuilder,
  distrusted: boolean,
): Conversation {
  const context: PlanContext = {
    ...nextPlanContext(team, call.index),
    byLead: true,
    said: wordsOfPeople(team, call),
  };
  const offered = context.members.filter(({ name }) => call.offered?.includes(name) ?? true);
  const plans = plansBefore(team, call);
  const previous = plans.at(-1);
  const plain = isPlain(offered, context);
  // A small model divides the work better once it has said what the work is.
  const tasksOnly = plain && !distrusted && speaksForItself(team);
  const given = plain ? [] : (context.given ?? []);
  const system = paragraphs(
    call.settings.instructions,
    team.spec.planning,
    "You lead a team. You have no tools: plan the fewest tasks that settle the request.",
    context.maxTasks < DEFAULT_LIMITS.planTasks && `At most ${context.maxTasks} tasks.`,
    bullets(
      "Members:",
      offered.map((member) => describeMember(member, plain)),
    ),
    bullets(
      "Already looked up, and shown to every agent:",
      given.map(({ name, member }) => `"$${name}": ${describeSchema(member.output)}`),
    ),
    !isProse(writtenOutput(team.spec)) && `The answer's type: ${describeSchema(writtenOutput(team.spec))}`,
    shapeOf(plain, tasksOnly),
    DATA_RULE,
  );
  const room =
    roomAfter(builder, builder.note("instructions", [], system)) -
    tokensIn(JSON.stringify(correctionsBefore(call)));
  const isReplan = needsReplan(previous);
  const isLast = plansLeft(team, call.index).rounds <= (isReplan ? 0 : 1);
  const parts = [
    ...partsOfBrief(team),
    ...adviceFor(team),
    ...statusTable(team, call),
    ...guidanceFor(team, call),
    ...dateFor(team),
  ];
  // It decides once: in the first plan of its own that is taken up.
  const hasDecided = plans.some(({ index, source }) => index < call.index && source === "lead");
  const unfinished = hasDecided ? [] : withdrawable(team);
  const { messages } = openingOf(builder, team, room, (left) =>
    paragraphs(
      writeBrief(builder, parts, left),
      unfinished.length > 0 && WITHDRAW,
      previous && PLAN_ON,
      isLast && 'This is your last plan: it cannot have "more".',
    ),
  );
  const calls =
    unfinished.length > 0 ? unfinished.flatMap((turn) => turn.calls.map(({ id }) => id)) : undefined;
  return {
    system,
    messages: [...messages, ...correctionsBefore(call, builder)],
    tools: [],
    schema: planSchema(offered, {
      ...context,
      finished: context.finished?.map(({ task }) => task.task_id),
      used: plans.flatMap(({ planned }) => [...planned.keys()]),
      more: !isLast,
      tasksOnly,
      withdraws: calls,
      // Left to itself, a small model restates the earlier request, and plans for that.
      now: distrusted ? preview(team.input ?? null, 150) : undefined,
    }),
    streams: false,
    async read(reply, _, checkPlan) {
      const found = await readJson(textOfParts(reply.parts), reply.finish, looksLikePlan);
      const written = found.ok ? readWithdrawal(found.value, team.input ?? null, calls) : found;
      if (!written.ok) return faulty(...written.faults);
      const { withdraw } = written.value;
      const checked = await checkPlan(written.value.plan, context);
      if (!checked.ok) return faulty(...checked.faults);
      const { plan, repairs } = checked;
      const unchanged = previous && isReplan && sameWork(unfinishedOf(previous), plan.tasks, context.members);
      // A later plan serves the same request, so what it does not restate still holds.
      const { goal = previous?.plan.goal } = plan;
      const constraints = [...new Set([...(previous?.plan.constraints ?? []), ...(plan.constraints ?? [])])];
      const whole = previous ? { ...plan, goal, constraints } : plan;
      return { reading: { kind: "plan", plan: whole, repairs, withdraw, ...(unchanged && { unchanged }) } };
    },
  };
}

/** Where a plan has no goal, its members are shown the request. If that is all there is to know, no goal is needed. */
function speaksForItself(team: TeamTask): boolean {
  const { input, run, spec } = team;
  const isShort = typeof input === "string" && input.length <= GOAL_LENGTH;
  return isShort && !hasEarlier(run) && !spec.review && !placeOf(team)?.step.description;
}

/** The text that a constraint may be quoted from. For a team inside a plan, that includes the plan's text. */
function wordsOfPeople(team: TeamTask, call: ModelTask): string[] {
  const above = plansAbove(team);
  return leavesOf([
    team.input ?? null,
    (earlierHeardBy(team)?.said ?? []).flatMap(({ from, text }) => (from === "requester" ? text : [])),
    placeOf(team)?.step.description ?? null,
    constraintsOf(above),
    saidByPeople(team, call).map(({ words }) => words),
  ]).filter((leaf) => typeof leaf === "string");
}

function describeMember(member: PlanContext["members"][number], plain: boolean): string {
  const { name, description, input, output } = member;
  const prose = readsDescription(member) ? "text" : "any";
  const takes = prose === "text" ? "a description, and references as input" : "any";
  const contract = `(${input ? describeSchema(input) : takes}) -> ${output ? describeSchema(output) : prose}`;
  const declines = "declines" in member && member.declines ? ` Declines: ${member.declines}` : "";
  return `${name}${plain ? "" : contract}: ${description}${declines}`;
}

/** Only enough to find the plan among whatever else the reply holds. */
function looksLikePlan(value: Json): Checked {
  if (isObject(value) && "tasks" in value) return { ok: true, value };
  return { ok: false, faults: ['A plan is a JSON object with a list of "tasks".'] };
}
