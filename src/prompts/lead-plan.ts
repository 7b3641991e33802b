import { isObject, type Json } from "../core/json.js";
import { type Checked, textOfParts } from "../core/model.js";
import { unfinishedOf } from "../core/planned.js";
import { DEFAULT_LIMITS, readsDescription } from "../core/spec.js";
import type { ModelTask, TeamTask } from "../core/state.js";
import { readJson } from "../models/read-json.js";
import type { PlanContext } from "../planning/check.js";
import { sameWork } from "../planning/compare.js";
import { nextPlanContext } from "../planning/context.js";
import { planSchema } from "../planning/reply-schema.js";
import { describeSchema } from "../schemas/describe.js";
import { partsOfBrief, writeBrief } from "./brief.js";
import {
  bullets,
  type Conversation,
  correctionsBefore,
  DATA_RULE,
  faulty,
  paragraphs,
  roomAfter,
} from "./conversation.js";
import { isProse } from "./output.js";
import { type Sheet, tokensIn } from "./sheet.js";
import { adviceFor, guidanceFor, plansBefore, statusTable } from "./status.js";

const FORMAT = `Reply with JSON only:
{"goal":one sentence,"constraints":[only what the request demands, often none],"tasks":[{"task_id":"t1","assignee":a member,"description":what an agent is to do,"input":its input}],"returns":a task_id}
- In an input, the whole string "$input" is the request and "$t1" that task's result; add a dot and a name for a field. Never make up a value that a task has yet to return.
- A member sees only the goal, the constraints, its own task and the results of the ids in its "depends_on".
- Tasks run in parallel unless they depend on each other. Writes run in the order listed.
- "each", a reference to a list, runs a task for every "$item". "optional": true lets the plan go on without it.
- Give "returns" only if that task's output is the whole answer. Otherwise you write the answer afterwards.`;

const REPLAN =
  "Plan only what remains. Finished tasks are kept: refer to them by id, and do not repeat them. If nothing more can be done, give no tasks.";

export function leadPlans(team: TeamTask, call: ModelTask, sheet: Sheet): Conversation {
  const context = nextPlanContext(team, call.index);
  const offered = context.members.filter(({ name }) => call.offered?.includes(name) ?? true);
  const plans = plansBefore(team, call);
  const previous = plans.at(-1);
  const system = paragraphs(
    call.settings.instructions,
    "You lead a team. You have no tools: plan the fewest tasks for its members that settle the request.",
    context.maxTasks < DEFAULT_LIMITS.planTasks && `At most ${context.maxTasks} tasks.`,
    bullets("Members:", offered.map(describeMember)),
    !isProse(team.spec.output) && `The answer's type: ${describeSchema(team.spec.output)}`,
    FORMAT,
    DATA_RULE,
  );
  const room =
    roomAfter(sheet, sheet.note("instructions", [], system)) -
    tokensIn(JSON.stringify(correctionsBefore(call)));
  const brief = writeBrief(
    sheet,
    [...partsOfBrief(team), ...adviceFor(team), ...statusTable(plans), ...guidanceFor(team, call)],
    room,
  );
  return {
    system,
    messages: [
      { role: "user", text: paragraphs(brief, previous && REPLAN) },
      ...correctionsBefore(call, sheet),
    ],
    tools: [],
    schema: planSchema(offered, {
      ...context,
      finished: context.finished?.map(({ task }) => task.task_id),
    }),
    streams: false,
    async read(reply, _, checkPlan) {
      const found = await readJson(textOfParts(reply.parts), reply.finish, looksLikePlan);
      const checked = found.ok ? await checkPlan(found.value, context) : found;
      if (!checked.ok) return faulty(...checked.faults);
      const { plan, repairs } = checked;
      const unchanged = previous && sameWork(unfinishedOf(previous), plan.tasks, context.members);
      // A later plan serves the same request, so what it does not restate still holds.
      const { goal = previous?.plan.goal } = plan;
      const constraints = [...new Set([...(previous?.plan.constraints ?? []), ...(plan.constraints ?? [])])];
      const whole = previous ? { ...plan, goal, constraints } : plan;
      return { reading: { kind: "plan", plan: whole, repairs, ...(unchanged && { unchanged }) } };
    },
  };
}

function describeMember(member: PlanContext["members"][number]): string {
  const { name, description, input, output } = member;
  const prose = readsDescription(member) ? "text" : "any";
  const takes = prose === "text" ? "a description, and references as input" : "any";
  const contract = `(${input ? describeSchema(input) : takes}) -> ${output ? describeSchema(output) : prose}`;
  const declines = "declines" in member && member.declines ? ` Declines: ${member.declines}` : "";
  return `${name}${contract}: ${description}${declines}`;
}

/** Only enough to find the plan among whatever else the reply holds. */
function looksLikePlan(value: Json): Checked {
  if (isObject(value) && "tasks" in value) return { ok: true, value };
  return { ok: false, faults: ['A plan is a JSON object with a list of "tasks".'] };
}
